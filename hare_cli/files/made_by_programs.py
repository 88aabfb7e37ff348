"""The table of folders that programs make, which are left out unless they are named. `recognise.py` applies it.

A name alone counts only where no person would choose it. Any other entry needs a marker too.
"""

from dataclasses import dataclass

from .mail_trash import MAILBOX


@dataclass(frozen=True)
class FolderKind:
    """One way to know such a folder. Markers are paths from the folder, so `../x` lies beside it."""

    why: str  # It completes "it is ...".
    family: str  # Naming a folder also brings in the folders of its family that it holds.
    name: str = ""  # This is a regular expression. Without one, the folder's listing is searched for `holds[0]`.
    parent: str = ""  # The path of the folder above it ends so.
    holds: tuple[str, ...] = ()
    holds_one_of: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    signature: bytes = b""  # The file `holds[0]` starts so.


DELETED = "deleted"  # This family is counted under a reason of that name.

# These are the folders of a Mac's Library that hold a person's files: iCloud Drive, other cloud drives, and mail.
KEPT_IN_LIBRARY = ("Mobile Documents", "CloudStorage", "Mail")
IN_A_LIBRARY = ("Application Support", "Caches", "Group Containers", "Keychains", "LaunchAgents", "Mobile Documents")

# `python -m venv .` puts an environment among a person's files. Then only its parts are left out.
_IN_A_PROJECT = (
    ".git",
    "pyproject.toml",
    "setup.py",
    "requirements.txt",
    "README.md",
    "main.py",
    "app.py",
    "Documents",
)

KINDS = (
    # Python
    FolderKind("a Python virtual environment", "python", holds=("pyvenv.cfg",), lacks=_IN_A_PROJECT),
    FolderKind(
        "part of a Python virtual environment",
        "python",
        name="bin|lib|lib64|include|share|Lib|Include|Scripts",
        holds=("../pyvenv.cfg",),
    ),
    FolderKind("a conda environment", "python", holds=("conda-meta",)),
    FolderKind("a folder of installed Python packages", "python", name="site-packages|dist-packages|__pypackages__"),
    FolderKind("a Python package's metadata", "python", name=r".+\.(egg|dist)-info"),
    FolderKind("Python's standard library", "python", name=r"python\d\.\d+t?", holds=("os.py", "encodings")),
    FolderKind(
        "a cache of Python's tools", "pycache", name=r"__pycache__|\.(mypy|pytest|ruff)_cache|\.ipynb_checkpoints"
    ),
    FolderKind(
        "setuptools' build folder",
        "setuptools",
        name="build",
        holds=("lib",),
        holds_one_of=("../setup.py", "../pyproject.toml"),
    ),
    FolderKind("a coverage report", "coverage", name="htmlcov|lcov-report", holds=("index.html",)),
    FolderKind("Sphinx's build folder", "sphinx", name="_?build", holds_one_of=("doctrees", "html/.buildinfo")),
    # Other languages' packages
    FolderKind(
        "a folder of installed JavaScript packages", "javascript", name="node_modules|bower_components|jspm_packages"
    ),
    FolderKind("Go's cache of modules", "go", name="mod|sumdb", parent="/go/pkg"),
    FolderKind("Go's cache of modules", "go", name="mod", parent="/pkg", holds=("cache/download",)),
    FolderKind("Cargo's cache of packages", "cargo", name="registry|git", parent="/.cargo"),
    FolderKind(
        "a folder of packages that Go or Composer copied",
        "vendor",
        name="vendor",
        holds_one_of=("modules.txt", "composer/installed.json"),
    ),
    FolderKind("a folder of installed Ruby gems", "ruby", name="bundle", parent="/vendor", holds=("ruby",)),
    FolderKind("a folder of CocoaPods' packages", "pods", name="Pods", holds_one_of=("Manifest.lock", "../Podfile")),
    FolderKind("a folder of Carthage's packages", "carthage", name="Carthage", holds=("../Cartfile",)),
    FolderKind("a folder of Mix's packages or builds", "mix", name="deps|_build", holds=("../mix.exs",)),
    FolderKind(
        "a package manager's store",
        "store",
        name=r"\.(npm|pnpm-store|nvm|bun|rustup|m2|ivy2|gradle|sdkman|nuget|pyenv|rbenv|gem|pub-cache|terraform|tox|nox)",
    ),
    # Builds and caches
    FolderKind(
        "a cache, as its CACHEDIR.TAG says",
        "tagged",
        holds=("CACHEDIR.TAG",),
        signature=b"Signature: 8a477f597d28d172789f06886806bc55",
    ),
    FolderKind("a cache", "cache", name=r"\.(cache|ccache|thumbnails|parcel-cache|sass-cache|turbo)"),
    FolderKind(
        "a build tool's output",
        "output",
        name=r"\.(next|nuxt|svelte-kit|dart_tool|stack-work|zig-cache)|dist-newstyle",
    ),
    FolderKind(
        "the build folder of Cargo, Maven or sbt",
        "target",
        name="target",
        holds_one_of=("../Cargo.toml", ".rustc_info.json", "../pom.xml", "maven-status", "../build.sbt"),
    ),
    FolderKind(
        "the build folder of Gradle or Flutter",
        "gradle",
        name="build",
        holds_one_of=("../build.gradle", "../build.gradle.kts", "../pubspec.yaml"),
    ),
    FolderKind("CMake's build folder", "cmake", holds=("CMakeCache.txt",), lacks=("CMakeLists.txt", "Documents")),
    FolderKind("CMake's working folder", "cmake", name="CMakeFiles"),
    FolderKind("Meson's build folder", "meson", holds=("meson-private",), lacks=("meson.build",)),
    FolderKind("Xcode's build folder", "xcode", name="DerivedData"),
    FolderKind("Xcode's build folder", "xcode", name="[bB]uild", holds=("XCBuildData",)),
    FolderKind("Swift's build folder", "xcode", name=r"\.build", holds=("../Package.swift",)),
    FolderKind("a .NET build folder", "dotnet", name="obj|bin", holds=("../obj/project.assets.json",)),
    FolderKind("Unity's cache", "unity", name="Library", holds=("../Assets", "../ProjectSettings")),
    # Installed kits and programs
    FolderKind(
        "the Android SDK", "sdk", holds=("platform-tools",), holds_one_of=("build-tools", "platforms", "licenses")
    ),
    FolderKind("the Flutter SDK", "sdk", name="flutter.*", holds=("bin/flutter", "bin/cache")),
    FolderKind("the Go SDK", "sdk", name=r"go[\d.-]*", holds=("VERSION", "pkg/tool")),
    FolderKind("the Google Cloud SDK", "sdk", name="google-cloud-sdk", holds=("bin/gcloud",)),
    FolderKind("a Java kit", "sdk", holds=("release", "bin/java")),
    FolderKind("one of Apple's SDKs", "sdk", name=r".+\.sdk", holds=("SDKSettings.plist",)),
    FolderKind("a folder of Homebrew's packages", "homebrew", name="Cellar|Caskroom", holds=("../bin/brew",)),
    FolderKind("a snap's data", "snap", name=".+", parent="/snap", holds_one_of=("current", "common")),
    FolderKind("a folder of Flatpak programs' data", "flatpak", name="app", parent="/.var"),
    FolderKind("a folder of Steam's games", "steam", name="steamapps"),
    FolderKind("a folder of an editor's extensions", "editor", name="extensions", parent="/.vscode"),
    # Programs' own data
    FolderKind(
        "a browser's data",
        "profile",
        holds=("Local State",),
        holds_one_of=("Default", "Profile 1", "First Run", "Last Version", "Crashpad"),
    ),
    FolderKind(
        "a browser's profile",
        "profile",
        name=r"Default|Profile \d+",
        holds=("Preferences",),
        holds_one_of=("History", "Cookies", "Bookmarks", "Login Data", "Web Data", "Secure Preferences"),
    ),
    FolderKind(
        "the profile of a browser or an Electron app",
        "profile",
        holds=("Local Storage",),
        holds_one_of=("Local Storage/leveldb", "Session Storage", "GPUCache", "Code Cache"),
    ),
    FolderKind(
        "a Firefox profile",
        "profile",
        holds=("prefs.js",),
        holds_one_of=("places.sqlite", "cookies.sqlite", "times.json", "compatibility.ini"),
        lacks=("Mail", "ImapMail"),
    ),
    FolderKind(
        "Thunderbird's own data, beside its mail",
        "profile",
        name="cache2|startupCache|storage|extensions|crashes|datareporting|saved-telemetry-pings",
        holds=("../prefs.js",),
    ),
    FolderKind("Windows' folder for programs' data", "windows", name="AppData", holds_one_of=("Local", "Roaming")),
    FolderKind("Windows' own data for a disk", "windows", name="System Volume Information"),
    # macOS
    FolderKind(
        "macOS's folder for programs' data", "library", name="Library", holds_one_of=IN_A_LIBRARY, lacks=KEPT_IN_LIBRARY
    ),
    FolderKind(
        "programs' data in macOS's Library",
        "library",
        name=rf"(?!({'|'.join(KEPT_IN_LIBRARY)})\Z).+",
        parent="/Library",
        holds_one_of=tuple(f"../{name}" for name in IN_A_LIBRARY),
    ),
    FolderKind("Apple Mail's own data, beside its mail", "library", name="MailData", holds=("../../../Mail",)),
    FolderKind(
        "a macOS application or plug-in",
        "bundle",
        name=r".+\.(app|appex|bundle|plugin|kext|xpc|prefPane|qlgenerator|mdimporter|component|vst3?|dSYM)",
        holds_one_of=("Contents", "Info.plist"),
    ),
    FolderKind(
        "a macOS framework",
        "bundle",
        name=r".+\.(xc)?framework",
        holds_one_of=("Versions", "Resources", "Headers", "Info.plist"),
    ),
    FolderKind(
        "a library that a macOS application manages",
        "bundle",
        name=r".+\.((photos?|ap|music|tv|imovie)library|fcpbundle|lrdata)",
    ),
    FolderKind("one of Xcode's bundles", "bundle", name=r".+\.xc(odeproj|workspace|archive|result|assets)"),
    FolderKind(
        "a disk image, a virtual machine or a backup", "bundle", name=r".+\.(sparsebundle|vmwarevm|pvm|backupdb)"
    ),
    # The Trash
    FolderKind("the Trash", DELETED, name=r"\.[Tt]rash|\.Trashes|\.Trash-\d+"),
    FolderKind("the Trash", DELETED, name="Trash", parent="/.local/share"),
    FolderKind("the Trash", DELETED, name="Trash", holds=("files", "info")),
    FolderKind("the Recycle Bin", DELETED, name=r"(?i:\$recycle\.bin)|RECYCLER|#recycle|@Recycle"),
    FolderKind("a mail program's Trash", DELETED, name=rf"{MAILBOX}\.(mbox|sbd)"),
    FolderKind(
        "a mail program's Trash",
        DELETED,
        name=rf"{MAILBOX}(\..+)?",
        holds_one_of=("cur", "mbox", ".mh_sequences", ".claws_mark", ".sylpheed_mark"),
    ),
)
