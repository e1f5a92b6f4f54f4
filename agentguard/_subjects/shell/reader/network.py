"""What a command fetches from another machine, and what it sends to one."""

import re
from dataclasses import dataclass, field

from agentguard._subjects.shell.reader.model import Command, Word
from agentguard._subjects.shell.reader.options import Arguments, names, split
from agentguard._subjects.shell.reader.paths import START, UNKNOWN

GIT_INDEX = f"{START}/.git/index"
SSH_VALUED = names("-B -b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w")
_CURL_DATA = names(
    "-d --data --data-ascii --data-binary --data-raw --data-urlencode --json -F --form --form-string "
    "--url-query -A --user-agent -e --referer -X --request --variable"
)
_CURL_LOGIN = names("-H --header -u --user --oauth2-bearer -b --cookie")
_CURL_VALUED = (
    _CURL_DATA
    | _CURL_LOGIN
    | names(
        "-T --upload-file -o --output --output-dir --url -x --proxy -U --proxy-user -E --cert --key "
        "--cacert --capath -K --config -c --cookie-jar -D --dump-header -m --max-time --connect-timeout -w "
        "--write-out -r --range -C --continue-at --retry --retry-delay --retry-max-time --max-redirs "
        "--proto --resolve --connect-to --limit-rate --netrc-file --unix-socket --interface --aws-sigv4 "
        "--pass --noproxy -z -y -Y"
    )
)
_WGET_DATA = names("--post-data --body-data -U --user-agent --referer")
_WGET_LOGIN = names("--header --user --password --http-user --http-password --ftp-user --ftp-password")
_WGET_VALUED = (
    _WGET_DATA
    | _WGET_LOGIN
    | names(
        "--post-file --body-file -O --output-document -P --directory-prefix -o -a -t --tries -T --timeout -w "
        "-i --input-file -e -l -A -R --method --certificate --private-key --ca-certificate --load-cookies"
    )
)
_SOCKETS = names("nc ncat netcat socat telnet ftp tftp lftp websocat")
_MESSENGERS = names("mail mailx sendmail mutt msmtp swaks dig nslookup host ping whois traceroute")
_SAVERS = names("fetch aria2c axel lwp-download")
_FETCHERS = _SAVERS | names("lynx w3m links lwp-request")
_COPIERS = names("scp rsync sftp rclone gsutil azcopy s3cmd")
_URL = re.compile(r"(?:[a-z][\w+.-]*://)?(?:[^/?#]*@)?(\[[^\]]*\]|[^/:?#]*)", re.IGNORECASE)
_REMOTE = re.compile(r"[^/:]+:")
_SOCKET_FILE = re.compile(r"/dev/(?:tcp|udp)/([^/]*)")


@dataclass(slots=True)
class Transfer:
    """One command's traffic."""

    hosts: list[str]
    sent: list[Word] = field(default_factory=list)
    login: list[Word] = field(default_factory=list)
    """What is sent in order to sign in: headers, cookies and passwords."""
    uploads: list[str] = field(default_factory=list)
    """The names of the files that are sent. `-` is standard input."""
    saved: list[str] = field(default_factory=list)
    """The names of the files that are fetched."""


def host_of(address: str) -> str:
    return match[1].lower() if (match := _URL.match(address)) else UNKNOWN


def socket_host(path: str) -> str | None:
    """The host that bash connects to when a redirection names this path."""
    return match[1] if (match := _SOCKET_FILE.match(path)) else None


def transfer(command: Command) -> Transfer | None:
    """What the command sends and fetches, or None if it is not known to reach another machine."""
    program, args = command.program, command.args
    if program == "curl":
        return _curl(split(args, _CURL_VALUED))
    if program in ("wget", "wget2"):
        return _wget(split(args, _WGET_VALUED))
    if program in ("http", "https", "xh", "httpie"):
        return _httpie(split(args, names("-a --auth -A --auth-type -o --output")))
    if program == "ssh":
        operands = split(args, SSH_VALUED, stop=True).operands
        return Transfer([host_of(word.text) for word in operands[:1]], operands, uploads=["-"])
    if program in ("sftp", "ftp") and command.stdin:
        hosts = [host_of(text) for text in split(args, SSH_VALUED | {"-P"}).texts[:1]]
        return Transfer(hosts, uploads=re.findall(r"\bm?put +(?:-\w+ +)*(\S+)", command.stdin.text))
    if program in _COPIERS or (program in ("aws", "gcloud", "kubectl", "az") and _copies(args)):
        return _copy(split(args, names("-i -o -F -J -P -S -e --rsh --exclude --include --profile --region")))
    if program in _SOCKETS | _MESSENGERS | _FETCHERS or (program == "openssl" and Word("s_client") in args):
        return _plain(command)
    if program in ("gh", "glab"):
        return _forge(command)
    return _git(args) if program == "git" else None


def _git(args: tuple[Word, ...]) -> Transfer | None:
    """The URLs that git is given, and the index if it pushes."""
    found = _addressed([word for word in args if re.match(r"https?://\S+$", word.text)])
    if Word("push") in args and Word("stash") not in args:
        found.uploads.append(GIT_INDEX)
    return found if found.hosts or found.uploads else None


def _copies(args: tuple[Word, ...]) -> bool:
    """Whether a cloud's command-line tool is asked to copy files."""
    return any(word.text in ("cp", "sync", "mv", "rsync", "scp") for word in args[:4])


def _file_name(address: Word) -> str:
    """The name under which a download is saved by default."""
    return re.split("[?#]", address.text)[0].rpartition("/")[2] or "index.html"


def _addressed(addresses: list[Word]) -> Transfer:
    """The traffic of a request to these URLs.

    A password before the host is a login. Everything after the host is data.
    """
    found = Transfer([host_of(address.text) for address in addresses])
    for address in addresses:
        _, at, rest = address.text.rpartition("@")
        only_login = address.text == UNKNOWN or (at and UNKNOWN not in rest)
        (found.login if only_login else found.sent).append(address)
    return found


def _curl(arguments: Arguments) -> Transfer:
    addresses = arguments.operands + arguments.values("--url")
    found = _addressed(addresses)
    found.hosts += [host_of(proxy.text) for proxy in arguments.values("-x", "--proxy")]
    found.hosts += [UNKNOWN for _ in arguments.values("--resolve", "--connect-to")]
    found.sent += arguments.values(*_CURL_DATA)
    for flag, value in arguments.options:
        if value is None:
            continue
        if flag in _CURL_LOGIN:
            signs_in = flag not in ("-H", "--header") or _is_login_header(value)
            (found.login if signs_in else found.sent).append(value)
        if flag in ("-T", "--upload-file"):
            found.uploads += value.text.strip("{}").split(",") if value.text != "." else ["-"]
        elif flag in _CURL_DATA | {"-H", "--header"} and (
            file := re.match(r"[^@<\s]*?[@<]([^;]+)", value.text)
        ):
            found.uploads.append(file[1])
    found.saved = [word.text for word in arguments.values("-o", "--output") if word.text != "-"]
    if arguments.has("-O", "--remote-name", "--remote-name-all"):
        found.saved += map(_file_name, addresses)
    if folder := arguments.value("--output-dir"):
        found.saved = [f"{folder.text}/{name}" for name in found.saved]
    return found


def _is_login_header(header: Word) -> bool:
    return bool(re.search("auth|token|key|cookie|secret", header.text.partition(":")[0], re.IGNORECASE))


def _wget(arguments: Arguments) -> Transfer:
    found = _addressed(arguments.operands)
    found.sent += arguments.values(*_WGET_DATA)
    found.sent += [header for header in arguments.values("--header") if not _is_login_header(header)]
    found.login += arguments.values(*_WGET_LOGIN)
    found.uploads = [word.text for word in arguments.values("--post-file", "--body-file")]
    if target := arguments.value("-O", "--output-document"):
        found.saved = [] if target.text == "-" else [target.text]
    else:
        folder = arguments.value("-P", "--directory-prefix") or Word(".")
        found.saved = [f"{folder.text}/{_file_name(address)}" for address in arguments.operands]
    return found


def _httpie(arguments: Arguments) -> Transfer:
    operands = arguments.operands[1:] if arguments.verb.isupper() else arguments.operands
    found = _addressed(operands[:1])
    found.login += arguments.values("-a", "--auth")
    for item in operands[1:]:
        signs_in = re.match(r"[\w-]+:", item.text) and _is_login_header(item)
        (found.login if signs_in else found.sent).append(item)
    found.uploads = ["-", *(item.text.partition("@")[2] for item in operands[1:] if "@" in item.text)]
    found.saved = [word.text for word in arguments.values("-o", "--output")]
    return found


def _copy(arguments: Arguments) -> Transfer | None:
    """The traffic of `scp` and its kin, or None if every path is local."""
    remote = [text for text in arguments.texts if _REMOTE.match(text) or text.startswith(UNKNOWN)]
    if not remote:
        return None
    *sources, destination = arguments.texts
    if destination not in remote:
        inside = [f"{destination}/{re.split('[:/]', source)[-1]}" for source in sources]
        is_folder = destination.rpartition("/")[2] in ("", ".", "..", "~")
        return Transfer([host_of(remote[0])], saved=inside if is_folder else [destination, *inside])
    return Transfer([host_of(destination)], arguments.operands[-1:], uploads=sources)


def _plain(command: Command) -> Transfer:
    """The traffic of a program that may send any of its arguments, any file that they name, and its input."""
    arguments = split(command.args, names("-s -w -q -p"))
    files = [re.sub(r"(?i)^(open:|file:|@)", "", word.text).partition(",")[0] for word in command.args]
    listens = arguments.has("-l", "--listen") and command.program in _SOCKETS
    hosts = [UNKNOWN] if listens else [host_of(text) for text in arguments.texts[:1]]
    saved = list(map(_file_name, arguments.operands[:1])) if command.program in _SAVERS else []
    return Transfer(hosts, list(command.args), uploads=["-", *files], saved=saved)


def _forge(command: Command) -> Transfer | None:
    """The traffic of `gh` and `glab`.

    Gists, issues, comments and releases publish what they are given. `secret set` does not.
    """
    arguments = split(
        command.args, names("-b --body -t --title -F --body-file -f --field --raw-field --input")
    )
    if arguments.verb not in ("gist", "snippet", "issue", "pr", "mr", "release", "api"):
        return None
    files = [word.text.rpartition("@")[2] for word in arguments.values("-F", "--body-file", "--input")]
    attached = arguments.texts[2:] if arguments.verb in ("gist", "snippet", "release") else []
    return Transfer([command.program], list(command.args), uploads=["-", *files, *attached])
