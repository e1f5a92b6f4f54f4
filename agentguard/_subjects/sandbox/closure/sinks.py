"""What the standard library's functions do. It is not read, so its effects are listed here."""

from typing import Literal, NamedTuple

Kind = Literal["read", "write", "network", "process", "metadata", "unknown"]


class Sink(NamedTuple):
    """An effect at which a chain of references ends, with the words that describe it."""

    kind: Kind
    phrase: str


READS = Sink("read", "reads a file")
WRITES = Sink("write", "writes a file")
RETOUCHES = Sink("metadata", "changes file metadata")
DYNAMIC_NAME = Sink("unknown", "computes the name of what it calls")
DYNAMIC_IMPORT = Sink("unknown", "imports a module by a computed name")
NATIVE = Sink("unknown", "is native code")
UNREADABLE = Sink("unknown", "cannot be read as Python source")
SKIPPED = Sink("unknown", "was not read")

COMPUTED = "?"
"""Stands for an attribute whose name is not written out."""
OPENERS = frozenset(
    f"{module}.open" for module in ("builtins", "io", "codecs", "gzip", "bz2", "lzma", "tarfile", "os")
) | {"zipfile.ZipFile", "io.FileIO"}
"""They read or write, as their second argument says."""
WRITING_MODES = frozenset(start + end for start in ("w", "a", "x", "r+") for end in ("", "b", "t", "+"))
IMPORTERS = frozenset({"importlib.import_module", "builtins.__import__"})

_NAMES = {
    Sink("network", "opens a socket"): """
        socket.socket socket.create_connection socket.create_server socket.getaddrinfo socket.gethostbyname
        socket.gethostbyname_ex socket.gethostbyaddr _socket.socket ssl.get_server_certificate
        asyncio.open_connection asyncio.open_unix_connection asyncio.start_server socketserver.TCPServer
        socketserver.UDPServer multiprocessing.connection.Client logging.handlers.SocketHandler""",
    Sink("network", "makes a network request"): """
        urllib.request.urlopen urllib.request.urlretrieve urllib.request.build_opener http.client.HTTPConnection
        http.client.HTTPSConnection ftplib.FTP ftplib.FTP_TLS smtplib.SMTP smtplib.SMTP_SSL poplib.POP3
        imaplib.IMAP4 imaplib.IMAP4_SSL telnetlib.Telnet xmlrpc.client.ServerProxy logging.handlers.HTTPHandler""",
    Sink("process", "starts a process"): """
        subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen
        subprocess.getoutput subprocess.getstatusoutput os.system os.popen os.fork os.forkpty os.startfile
        os.posix_spawn os.posix_spawnp os.execl os.execle os.execlp os.execlpe os.execv os.execve os.execvp
        os.execvpe os.spawnl os.spawnle os.spawnlp os.spawnlpe os.spawnv os.spawnve os.spawnvp os.spawnvpe
        pty.spawn pty.fork asyncio.create_subprocess_exec asyncio.create_subprocess_shell webbrowser.open
        multiprocessing.Process multiprocessing.Pool concurrent.futures.ProcessPoolExecutor _posixsubprocess""",
    RETOUCHES: """
        os.chmod os.lchmod os.fchmod os.chown os.lchown os.fchown os.utime os.chflags os.setxattr os.removexattr
        shutil.chown shutil.copymode shutil.copystat .chmod .lchmod""",
    WRITES: """
        os.remove os.unlink os.rmdir os.removedirs os.rename os.renames os.replace os.mkdir os.makedirs os.link
        os.symlink os.truncate os.mkfifo shutil.copy shutil.copy2 shutil.copyfile shutil.copytree shutil.move
        shutil.rmtree shutil.unpack_archive shutil.make_archive sqlite3.connect shelve.open dbm.open
        logging.FileHandler .write_text .write_bytes .touch .mkdir .unlink .rmdir .symlink_to .extractall""",
    READS: """
        os.listdir os.scandir os.walk glob.glob glob.iglob fileinput.input netrc.netrc .read_text .read_bytes
        .iterdir .rglob""",
    Sink("unknown", "calls native code"): "ctypes _ctypes",
    Sink("unknown", "runs code that is built at run time"): """
        builtins.exec builtins.eval marshal.loads marshal.load pickle.loads pickle.load types.FunctionType
        runpy.run_path runpy.run_module code.InteractiveInterpreter""",
    DYNAMIC_IMPORT: """
        importlib.util.spec_from_file_location importlib.util.module_from_spec importlib.machinery.SourceFileLoader
        importlib.machinery.ExtensionFileLoader importlib.__import__ pkgutil.resolve_name pydoc.locate zipimport""",
}
_SINKS = {name: sink for sink, names in _NAMES.items() for name in names.split()}
_SINKS |= dict.fromkeys(OPENERS, READS) | dict.fromkeys(IMPORTERS, DYNAMIC_IMPORT)
_SINKS |= {name.replace("os.", "posix.", 1): sink for name, sink in _SINKS.items() if name.startswith("os.")}
_MODULES = {name.partition(".")[0] for name in _SINKS}

BUILTINS = frozenset(name.removeprefix("builtins.") for name in _SINKS if name.startswith("builtins."))
METHODS = {name[1:]: sink for name, sink in _SINKS.items() if name.startswith(".")}
"""Methods whose name tells what they do, whatever the object."""


def sink_of(name: str) -> Sink | None:
    """The effect of using this dotted name of the standard library."""
    if name.partition(".")[0] not in _MODULES:
        return None
    if name.endswith((f".{COMPUTED}", ".__dict__")):
        return DYNAMIC_NAME
    while name and name not in _SINKS:
        name = name.rpartition(".")[0]
    return _SINKS.get(name)
