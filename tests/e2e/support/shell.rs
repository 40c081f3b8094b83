//! An environment of its own for each test: no variables, no drivers and no hardware to begin with.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::Report;
use super::stand_ins::LOADERS;

pub const BINARY: &str = env!("CARGO_BIN_EXE_sycl-doctor");

pub struct Shell {
    directory: tempfile::TempDir,
    pub environment: BTreeMap<String, String>,
}

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Shell {
    pub fn new() -> Self {
        // Redaction takes some names of mixed case and digits for keys, with the path after them.
        let name: String = std::iter::repeat_with(fastrand::lowercase).take(6).collect();
        let directory = tempfile::Builder::new()
            .prefix(&format!(".tmp{name}"))
            .rand_bytes(0)
            .tempdir()
            .unwrap();
        fs::set_permissions(directory.path(), fs::Permissions::from_mode(0o755)).unwrap();
        let mut shell = Self { directory, environment: BTreeMap::new() };
        shell.set("PATH", "/usr/bin:/bin");
        for (variable, name) in
            [("HOME", "home"), ("OCL_ICD_VENDORS", "vendors"), ("SYCL_DOCTOR_HOST_ROOT", "root")]
        {
            fs::create_dir(shell.path(name)).unwrap();
            shell.set(variable, shell.path(name));
        }
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(target, &path).unwrap();
        path
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.environment.insert(name.to_owned(), value.as_ref().to_str().unwrap().to_owned());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        self.environment.remove(name);
        self
    }

    /// Adds a directory to the end of `LD_LIBRARY_PATH`, but before any stand-in loaders, which
    /// must not hide a real one.
    pub fn add_libraries(&mut self, directory: impl AsRef<Path>) -> &mut Self {
        let before = self.environment.get("LD_LIBRARY_PATH").into_iter();
        let mut directories: Vec<_> = before.flat_map(std::env::split_paths).collect();
        directories.push(directory.as_ref().to_owned());
        directories.sort_by_key(|directory| *directory == self.path(LOADERS));
        self.set("LD_LIBRARY_PATH", std::env::join_paths(directories).unwrap())
    }

    /// Registers an OpenCL driver.
    pub fn register(&mut self, library: impl AsRef<Path>) -> &mut Self {
        let number = fs::read_dir(self.path("vendors")).unwrap().count();
        self.write(&format!("vendors/{number}.icd"), format!("{}\n", library.as_ref().display()));
        self
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.environment)
            .current_dir(self.directory.path())
            .stdin(Stdio::null());
        command
    }

    pub fn run_program(&self, program: impl AsRef<OsStr>, arguments: &[&str]) -> Run {
        Run::of(self.command(program).args(arguments))
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_program(BINARY, arguments)
    }

    /// A command that runs as a user other than root.
    pub fn unprivileged(&self, program: impl AsRef<OsStr>) -> Command {
        const NOBODY: u32 = 65534;
        let mut command = self.command(program);
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// The doctor as such a user, copied to where that user can reach it.
    pub fn unprivileged_doctor(&self) -> Command {
        // By `cp`, since a file open for writing here could be inherited by another test's child.
        assert_eq!(self.run_program("/bin/cp", &["-u", BINARY, "sycl-doctor"]).status, Some(0));
        self.unprivileged(self.path("sycl-doctor"))
    }

    /// The live processes that were started from this shell.
    pub fn processes(&self) -> Vec<PathBuf> {
        let mark = format!("HOME={}\0", self.path("home").display());
        let is_ours = |process: &PathBuf| {
            fs::read(process.join("environ"))
                .is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(&mark))
        };
        fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path()).filter(is_ours).collect()
    }

    /// Runs with `--json`, and checks the report against the schema and the exit status.
    pub fn report(&self, arguments: &[&str]) -> Report {
        Report::from_run(&self.run(&[arguments, &["--json"]].concat()))
    }

    pub fn check(&self) -> Report {
        self.report(&["check"])
    }

    /// Pastes the commands of the first finding's fix into this shell.
    pub fn apply_fix(&mut self, report: &Report) {
        let lines = report["findings"][0]["fix"].as_array().unwrap();
        let commands: Vec<_> =
            lines.iter().filter_map(|line| line.as_str()?.strip_prefix("$ ")).collect();
        assert!(!commands.is_empty(), "the fix has no command: {lines:?}");
        let run = self.run_program(
            "/bin/bash",
            &["-ec", &format!("{{\n{}\n}} >&2\nenv -0", commands.join("\n"))],
        );
        assert_eq!(run.status, Some(0), "{commands:?}: {}", run.stderr);
        let variables = run.stdout.split('\0').filter_map(|entry| entry.split_once('='));
        self.environment =
            variables.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
