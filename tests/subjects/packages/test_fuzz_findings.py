def test_a_nul_in_an_included_files_name_is_reported_by_line(cli, policy, tmp_path):
    (tmp_path / "requirements.txt").write_text("demo\n-r x\0y\n")
    status, _, err = cli("vet", "-r", tmp_path / "requirements.txt", "--policy", policy())
    assert status == 2 and "requirements.txt:2: this line has a NUL" in err
