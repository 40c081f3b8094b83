//! Finds the interpreter that a user means. Nothing is run.

use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::observe::linker::Root;
use crate::observe::program;
use crate::sys::{self, environment, trust};
use crate::text::file_name;

const HEAD_BYTES: u64 = 1024;

/// `name` is an environment, its `site-packages`, an interpreter or a script.
pub fn interpreter(name: Option<&Path>) -> Result<PathBuf, String> {
    let Some(name) = name else {
        let none = "no Python environment is active and no python3 is on PATH; name one";
        return match active_prefix() {
            Some(prefix) if !prefix.exists() => Err(format!(
                "VIRTUAL_ENV or CONDA_PREFIX names {}, which does not exist; activate or name another environment",
                prefix.display()
            )),
            Some(prefix) => in_directory(&prefix),
            None => on_path().ok_or_else(|| none.to_owned()),
        };
    };
    if name.is_dir() {
        return in_directory(name);
    }
    let path = program::locate(name).map_err(|error| dangling(name).unwrap_or(error))?;
    of_program(&path).ok_or_else(|| {
        format!("{} is not a Python environment, interpreter or script", name.display())
    })
}

/// Where Python looks first for what this script imports, if it is a script.
pub fn script_directory(name: &Path) -> Option<PathBuf> {
    let is_searched = environment::current().get("PYTHONSAFEPATH").is_none_or(String::is_empty);
    let script = program::locate(name).ok().filter(|it| it.is_file() && !is_interpreter(it))?;
    script.canonicalize().ok()?.parent().filter(|_| is_searched).map(Path::to_owned)
}

/// The file in a directory that Python would import under this name.
pub fn module_file(directory: &Path, name: &str) -> Option<PathBuf> {
    Some(directory.join(format!("{name}.py"))).filter(|file| file.is_file())
}

pub fn active_prefix() -> Option<PathBuf> {
    let environment = environment::current();
    let set = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(|it| environment.get(it));
    let prefixes: Vec<_> = set.filter(|it| !it.is_empty()).map(PathBuf::from).collect();
    // Where one was activated over the other, PATH says which came last.
    let first = on_path();
    let has_first = |prefix: &&PathBuf| first.as_ref().is_some_and(|it| it.starts_with(prefix));
    // PATH may also lead to an environment that was never activated.
    let by_path = first.as_deref().and_then(environment_of);
    let active = prefixes.iter().find(has_first).map(PathBuf::as_path);
    active.or(by_path).or(prefixes.first().map(PathBuf::as_path)).map(Path::to_owned)
}

fn environment_of(interpreter: &Path) -> Option<&Path> {
    let is_marked = |it: &&Path| it.join("pyvenv.cfg").is_file() || it.join("conda-meta").is_dir();
    interpreter.ancestors().nth(2).filter(is_marked)
}

/// The interpreter that a command ran, also behind a script or a launcher.
pub fn of_command(command: &[OsString], output: &str) -> Option<PathBuf> {
    let (program, arguments) = command.split_first()?;
    // Output may quote anyone's paths, and the interpreter is about to be run.
    let in_traceback = || {
        let mut sites = output
            .rsplit("File \"")
            .filter_map(|it| Some(it.split('"').next()?.split_once("/site-packages/")?.0));
        in_directory(&Path::new(sites.next()?).join("site-packages"))
            .ok()
            .filter(|it| trust::is_own(it))
    };
    let in_arguments = || {
        let named = arguments.iter().map(Path::new).find(|it| is_interpreter(it))?;
        match arguments.first()? == "run" {
            // Such a tool chooses the environment itself.
            true => in_directory(Path::new(".venv"))
                .ok()
                .filter(|it| Path::new(program).ends_with("uv") && trust::is_own(it)),
            false => program::locate(named).ok(),
        }
    };
    of_program(Path::new(program)).or_else(in_traceback).or_else(in_arguments)
}

/// The interpreter that runs when this program is started, if it is Python or a Python script.
pub fn of_program(name: &Path) -> Option<PathBuf> {
    let path = program::locate(name).ok()?;
    if is_interpreter(&path) {
        return Some(path);
    }
    let mut head = Vec::new();
    File::open(&path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    // A script that cannot be executed is given to an interpreter, so the system's on its first line is stale.
    let is_executable = path.metadata().is_ok_and(|file| sys::files::is_program(&file));
    let is_script = path.extension().is_some_and(|ending| ending == "py");
    let counts = |it: &&str| is_executable || !is_script || environment_of(Path::new(it)).is_some();
    match named_in(&String::from_utf8_lossy(&head)).filter(counts) {
        // A missing interpreter is for the caller to report.
        Some(named) => Some(program::locate(Path::new(named)).unwrap_or_else(|_| named.into())),
        None if is_script => interpreter(None).ok(),
        None => None,
    }
}

/// The interpreter of a script: on its `#!` line, or on the next if pip found the path too long.
fn named_in(head: &str) -> Option<&str> {
    let mut lines = head.trim_start_matches('\u{feff}').strip_prefix("#!")?.lines();
    let first = lines.next()?;
    let second = lines.next().and_then(|line| line.strip_prefix("'''exec'"));
    let mut words = match second {
        Some(line) if line.contains(['"', '\'']) && !line.starts_with(" /") => {
            line.split(['"', '\''])
        }
        line => line.unwrap_or(first).split([' ', '\t']),
    };
    words.find(|word| is_interpreter(Path::new(word)))
}

fn is_interpreter(path: &Path) -> bool {
    let name = file_name(path.to_str().unwrap_or_default());
    let version = name.strip_prefix("python").or(name.strip_prefix("pypy"));
    version.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || ".tdm".contains(c)))
}

fn on_path() -> Option<PathBuf> {
    let path = environment::current().remove("PATH")?;
    let mut candidates =
        path.split(':').flat_map(|it| ["python3", "python"].map(|name| Path::new(it).join(name)));
    std::path::absolute(candidates.find(|path| path.is_file())?).ok()
}

/// The interpreter of a prefix, of its `bin` or `site-packages`, or of a project's `.venv`.
fn in_directory(name: &Path) -> Result<PathBuf, String> {
    let shown = name.display();
    let directory = std::path::absolute(name).map_err(|error| format!("{shown}: {error}"))?;
    directory.metadata().map_err(|error| format!("{shown}: {error}"))?;
    let mut names = vec!["python".to_owned(), "python3".to_owned()];
    let mut bins = vec![directory.join("bin"), directory.join(".venv/bin"), directory.clone()];
    if is_site(&directory) {
        let version = directory.parent().and_then(Path::file_name).unwrap_or_default();
        names.insert(0, version.to_string_lossy().into_owned());
        bins = directory.ancestors().nth(3).map(|prefix| prefix.join("bin")).into_iter().collect();
    }
    names.extend(bins.first().into_iter().flat_map(|bin| Root::new(Path::new("/")).names(bin)));
    let candidates = bins.iter().flat_map(|bin| names.iter().map(|name| bin.join(name)));
    let candidates: Vec<_> = candidates.filter(|path| is_interpreter(path)).collect();
    candidates.iter().find(|path| path.is_file()).cloned().ok_or_else(|| {
        let none = || format!("{shown} is not a Python environment: it has no bin/python");
        candidates.iter().find_map(|path| dangling(path)).unwrap_or_else(none)
    })
}

/// Whether a directory is a Python environment, or where one keeps its packages.
pub fn is_environment(directory: &Path) -> bool {
    let has_packages = is_site(directory)
        || !super::files::matching(directory, "lib/python3*/site-packages").is_empty();
    has_packages && in_directory(directory).is_ok()
}

fn is_site(directory: &Path) -> bool {
    directory.ends_with("site-packages") || directory.ends_with("dist-packages")
}

fn dangling(link: &Path) -> Option<String> {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let end = std::iter::successors(follow(&link.to_owned()), follow).take(8).last()?;
    (!link.exists()).then(|| {
        format!(
            "{} leads to {}, which does not exist; load the Python that the environment was made \
             with, or make the environment again",
            link.display(),
            end.display()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::named_in;

    #[test]
    fn a_scripts_interpreter_is_read_in_each_style() {
        for (head, expected) in [
            ("#!/env/bin/python3.11 -u\nimport a", Some("/env/bin/python3.11")),
            ("\u{feff}#!/usr/bin/env python\r\n", Some("python")),
            ("#!/bin/sh\n'''exec' /long/bin/python \"$0\" \"$@\"\n", Some("/long/bin/python")),
            ("#!/bin/sh\n'''exec' \"/a b/bin/python\" \"$0\" \"$@\"\n", Some("/a b/bin/python")),
            ("#!/bin/sh\npython train.py\n", None),
            ("#!/usr/bin/python-config\n", None),
        ] {
            assert_eq!(named_in(head), expected, "{head}");
        }
    }
}
