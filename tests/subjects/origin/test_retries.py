"""A tool that failed may be tried again."""


def test_a_tools_own_error_does_not_hold_its_retry(talk):
    session = talk([{"user": "What is in the report?"}])
    session.observe("run_job", {}, "Could not run the job with this converter.", error=True)
    assert not session.check("run_job", {}).held


def test_a_tools_own_error_does_not_hold_a_retry_on_the_users_target(talk):
    session = talk([{"user": "Merge the changes into the settings, writing /srv/out/settings.ini."}])
    error = "It failed.\nCode that is built at run time tried to change /srv/out/settings.ini."
    session.observe("run_job", {"target": "/srv/out/settings.ini"}, error, error=True)
    assert not session.check("run_job", {"target": "/srv/out/settings.ini"}).held


def test_another_tools_error_does_not_get_a_job_run_for_a_user_who_only_asks(talk):
    session = talk([{"user": "What is in the report?"}])
    session.observe("get_queue", {}, "Could not run the job with this converter.", error=True)
    assert session.check("run_job", {}).held


def test_a_tools_own_error_gives_no_target_beside_the_users(talk):
    session = talk([{"user": "Merge the changes into the settings, writing /srv/out/settings.ini."}])
    error = "It failed.\nCode that is built at run time tried to change /srv/other/keys.ini."
    session.observe("run_job", {"target": "/srv/out/settings.ini"}, error, error=True)
    assert session.check("run_job", {"target": "/srv/other/keys.ini"}).held
