//! The commands that change an environment, for the tool that made it.

use super::Case;
use super::devices::has_code_for;
use super::libraries::off_search_path;
use crate::catalog::nvidia;
use crate::catalog::python::Release;
use crate::catalog::python::requirement::{numbers, satisfies, split_local};
use crate::catalog::targets::Arch;
use crate::report::Device;
use crate::report::FixLine::{self, Command, Text};
use crate::report::python::{Distribution, Installer, Stack};
use crate::text::{join, quote, some_of};

/// Where a fix puts packages that the system's Python may not be given.
const NEW_ENVIRONMENT: &str = "~/gpu-env";

/// `pip install` or `pip uninstall` for this interpreter, whichever one is active.
pub fn pip(case: &Case, verb: &str, arguments: &[String]) -> FixLine {
    Command(format!("{} {}", pip_with(case, verb), words(arguments)))
}

/// A command for whichever Python is active, made one for this interpreter.
pub fn adapted(case: &Case, line: FixLine) -> FixLine {
    let command = match &line {
        Text(text) if case.installer() == Installer::Uv => {
            return Text(text.replace("python -m pip", "uv pip"));
        }
        Text(_) => return line,
        Command(command) => command,
    };
    let Some(rest) = command.strip_prefix("python -m pip ") else { return line };
    let (verb, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    // A package that goes back must take along those that need its newer release, and the
    // installer looks only at what the named packages require.
    let also = if rest.contains('<') { words(&[pinned(case)]) } else { String::new() };
    Command(format!("{} {rest} {also}", pip_with(case, verb)).trim_end().to_owned())
}

/// The framework, in the version that is there.
pub fn pinned(case: &Case) -> String {
    format!("{}=={}", case.framework.package.name, case.framework.package.version)
}

fn pip_with(case: &Case, verb: &str) -> String {
    let python = match case.python.is_externally_managed && verb.ends_with("install") {
        true => format!("{NEW_ENVIRONMENT}/bin/python"),
        false => quote(&case.python.interpreter),
    };
    match case.framework.package.installer {
        Installer::Uv => format!("uv pip {verb} --python {python}"),
        _ if verb == "uninstall" => format!("{python} -m pip uninstall -y"),
        _ => format!("{python} -m pip {verb}"),
    }
}

/// By the tool that installed it, which may not be the framework's.
pub fn uninstall(case: &Case, package: &Distribution) -> FixLine {
    let name = std::slice::from_ref(&package.name);
    match package.installer {
        Installer::Uv => Command(format!(
            "uv pip uninstall --python {} {}",
            quote(&case.python.interpreter),
            words(name)
        )),
        _ => pip(case, "uninstall", name),
    }
}

/// Adds to a fix that installs something whatever would otherwise hide or undo that.
pub fn made_to_last(case: &Case, mut fix: Vec<FixLine>) -> Vec<FixLine> {
    let (python, package, install) =
        (case.python, &case.framework.package, pip_with(case, "install"));
    let installs = |line: &FixLine| matches!(line, Command(it) if it.starts_with(&install));
    let Some(at) = fix.iter().position(installs) else { return fix };
    // Outside an environment, the user's site is where pip installs.
    let is_target = !python.is_environment && python.user_site.as_ref() == Some(&package.directory);
    let is_outside =
        !is_target && !std::path::Path::new(&package.directory).starts_with(&python.prefix);
    if let Some(command) = off_search_path(python, &package.directory).filter(|_| is_outside) {
        let arguments = String::from(fix[at].clone()).replace(&install, "");
        if !arguments
            .split([' ', '\'', '=', '['])
            .any(|word| case.definition.packages.is_all_of(word))
        {
            fix.insert(at, pip(case, "install", &[pinned(case)]));
        }
        let reason =
            format!("the copy in {} would still come first, so leave it out:", package.directory);
        fix.splice(0..0, [Text(reason), command]);
    }
    fix.extend(python.lock_file.iter().map(|file| {
        Text(format!("require the same in the project too, or its tool will go back to {file}"))
    }));
    sparing_the_system(case, fix)
}

/// Makes the environment that a fix installs into. It hides the system's packages, and removes none.
fn sparing_the_system(case: &Case, mut fix: Vec<FixLine>) -> Vec<FixLine> {
    let does =
        |line: &FixLine, verb| matches!(line, Command(it) if it.starts_with(&pip_with(case, verb)));
    if !case.python.is_externally_managed || !fix.iter().any(|line| does(line, "install")) {
        return fix;
    }
    fix.retain(|line| !does(line, "uninstall"));
    let python = quote(&case.python.interpreter);
    let first = vec![
        Text("pip may not change the system's Python, so use an environment over it:".into()),
        Command(format!("{python} -m venv --system-site-packages {NEW_ENVIRONMENT}")),
        Command(format!(". {NEW_ENVIRONMENT}/bin/activate")),
    ];
    [first, fix].concat()
}

pub fn conda(case: &Case, verb: &str, arguments: &[String]) -> String {
    let tool = case.python.conda.as_deref().unwrap_or("conda");
    format!("{tool} {verb} -p {} {}", quote(&case.python.prefix), words(arguments))
}

fn words(arguments: &[String]) -> String {
    // An equals sign means nothing to a shell after the command's name.
    let is_plain =
        |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.=+:/".contains(c));
    join(arguments.iter().map(|it| if is_plain(it) { it.clone() } else { quote(it) }), " ")
}

/// Where a version with a `+` comes from.
pub fn index_for(case: &Case, version: &str) -> Vec<String> {
    let is_a_build =
        |local: &&str| ["cpu", "cu", "rocm", "xpu"].iter().any(|it| local.starts_with(it));
    let build = split_local(version).1.filter(is_a_build).zip(case.definition.index.as_ref());
    build
        .into_iter()
        .flat_map(|(it, index)| ["--index-url".into(), format!("{index}{it}")])
        .collect()
}

/// Replaces the framework by a build that suits these GPUs and their driver, or says that none is known.
pub fn build_for(case: &Case, gpus: &[&Device]) -> Vec<FixLine> {
    let name = &case.framework.name;
    let Some(release) = choose(case, gpus, None) else {
        let archs = gpus.iter().filter_map(|gpu| Arch::of(gpu)).map(|arch| arch.to_string());
        let archs = std::collections::BTreeSet::from_iter(archs);
        let driver = oldest_driver(gpus).map(|major| format!(" under a CUDA {major} driver"));
        return vec![Text(format!(
            "this release of sycl-doctor knows no {} build of {name} for {}{} and Python {} on {}; see {name}'s own installation page",
            if case.installer() == Installer::Conda { "conda" } else { "pip" },
            if archs.is_empty() { "this GPU".to_owned() } else { some_of(archs) },
            driver.unwrap_or_default(),
            case.python.version,
            case.python.machine,
        ))];
    };
    let toolkit = release.toolkit.as_ref().map(|it| format!(" {it}")).unwrap_or_default();
    let mut fix = vec![Text(format!("install its build for {}{toolkit}:", release.stack))];
    let variants = variants(case);
    if release.pip.is_some() && !variants.is_empty() {
        fix.push(pip(case, "uninstall", &variants));
    }
    fix.push(command(case, release));
    fix
}

/// Installs the CUDA libraries of the build that is there, if its package offers them.
pub fn libraries(case: &Case) -> Option<FixLine> {
    let release = choose(case, &case.offered(), case.framework.build.as_ref()?.toolkit_major())?;
    release
        .pip
        .as_ref()
        .filter(|it| it.ends_with(']') && is_a_release(case))
        .map(|_| command(case, release))
}

/// A nightly's or a source build's version is not to be had under the release's name.
fn is_a_release(case: &Case) -> bool {
    split_local(&case.framework.package.version).0.chars().all(|c| c.is_ascii_digit() || c == '.')
}

/// The installed packages that make the framework one build or another.
pub fn variants(case: &Case) -> Vec<String> {
    let all =
        case.framework.related.iter().chain([&case.framework.package]).map(|it| it.name.clone());
    all.filter(|name| case.definition.variants.iter().any(|it| it.is_all_of(name))).collect()
}

fn oldest_driver(gpus: &[&Device]) -> Option<u16> {
    let of_cuda = gpus.iter().filter(|gpu| Stack::Cuda.backends().contains(&gpu.backend));
    of_cuda.filter_map(|gpu| nvidia::driver_release(gpu)).map(|release| release.major).min()
}

fn major_of(release: &Release) -> Option<u16> {
    numbers(release.toolkit.as_ref()?).first()?.to_owned().try_into().ok()
}

fn version_of(release: &Release) -> Option<&str> {
    Some(release.pip.as_ref()?.split_once("==")?.1)
}

fn choose(case: &Case, gpus: &[&Device], major: Option<u16>) -> Option<&'static Release> {
    let is_conda = case.installer() == Installer::Conda;
    let suits = |release: &&Release| {
        let architectures = release.architectures.iter().flat_map(|list| list.split(' '));
        let architectures: Vec<_> = architectures.map(str::to_owned).collect();
        let serves = |gpu: &&Device| {
            gpu.gpu_vendor() == release.stack.vendor()
                && Arch::of(gpu)
                    .is_none_or(|it| has_code_for(&architectures, major_of(release), &it))
        };
        release.conda.is_some() == is_conda
            && case.python.machine == "x86_64"
            && satisfies(&case.python.version, &release.python)
            && gpus.iter().all(serves)
            && major.is_none_or(|major| Some(major) == major_of(release))
            && oldest_driver(gpus).is_none_or(|driver| major_of(release) <= Some(driver))
    };
    let others = case.all.iter().filter(|other| other.name != case.framework.name);
    let in_use: Vec<_> = others.filter_map(|other| other.build.as_ref()?.toolkit_major()).collect();
    let installed = numbers(&case.framework.package.version);
    // The least step forward, or else the least step back; then the CUDA that the others have.
    case.definition.releases.iter().filter(suits).min_by_key(|release| {
        let older = version_of(release).map(numbers).filter(|version| *version < installed);
        (older.map(std::cmp::Reverse), !major_of(release).is_some_and(|it| in_use.contains(&it)))
    })
}

fn command(case: &Case, release: &Release) -> FixLine {
    let Some(wanted) = &release.pip else {
        let packages = release.conda.iter().flat_map(|it| it.split(' ')).map(str::to_owned);
        // Conda takes GPU builds only where it sees a driver, and a login node has none.
        let toolkit = release.toolkit.clone().unwrap_or_default();
        // Any minor version runs on a driver of its major one, so none is ruled out.
        let toolkit = if toolkit.contains('.') { toolkit } else { toolkit + ".9" };
        let install = conda(case, "install -c conda-forge", &packages.collect::<Vec<_>>());
        return Command(format!("CONDA_OVERRIDE_CUDA={toolkit} {install}"));
    };
    let installed = split_local(&case.framework.package.version).0;
    let can_stay = release.since.as_ref().is_some_and(|since| numbers(since) <= numbers(installed));
    let mut arguments = match version_of(release) {
        // Another build of the same version would count as installed already.
        Some(version) if version == installed => {
            vec!["--force-reinstall".to_owned(), wanted.clone()]
        }
        Some(_) => vec![wanted.clone()],
        None if can_stay && is_a_release(case) => vec![format!("{wanted}=={installed}")],
        None => vec!["--upgrade".to_owned(), wanted.clone()],
    };
    let version = version_of(release).unwrap_or_default();
    let is_installed = |pin: &&str| {
        case.framework
            .related
            .iter()
            .any(|it| pin.split_once("==").is_some_and(|pin| pin.0 == it.name))
    };
    let build = split_local(version).1;
    arguments.extend(release.with.split(' ').filter(is_installed).map(|pin| match build {
        Some(build) if !pin.ends_with('*') => format!("{pin}+{build}"),
        _ => pin.to_owned(),
    }));
    arguments.extend(index_for(case, version));
    pip(case, "install", &arguments)
}
