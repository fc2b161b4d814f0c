//! Follows the README and the pages for users as a reader would, block by block, in a folder that has the samples.
//!
//! | block | is checked by |
//! |---|---|
//! | `sh` | running each line |
//! | `console` | running each `$` line; the lines under it must come in its output, in order |
//! | `diff FILE` | changing the file |
//! | `java` | compiling it, as a file or else as the body of `main` |

#[expect(dead_code, reason = "each test crate uses a part of it")]
mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use support::project::{Project, expect_output};
use support::run;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PAGES: [&str; 4] = ["README.md", "docs/tutorial.md", "docs/commands.md", "docs/maven.md"];

/// What `docs/maven.md` needs to work offline.
const DEBIAN_PLUGINS: [&str; 3] =
    ["maven-resources-plugin/3.3.0", "maven-compiler-plugin/3.10.1", "maven-surefire-plugin/2.22.3"];

/// Lines that build, install, test or benchmark the project itself.
const ABOUT_THE_CHECKOUT: [&str; 5] = ["cargo ", "git ", "benches/", "scripts/", ".ci/"];

/// The figures that these print differ from run to run.
const MEASURING: [&str; 2] = [" compare ", " --report"];

fn main() -> ExitCode {
    let plugins = Path::new("/usr/share/maven-repo/org/apache/maven/plugins");
    let has_maven = DEBIAN_PLUGINS.iter().all(|plugin| plugins.join(plugin).exists());
    let trial = |name: &str, check: Box<dyn FnOnce() + Send>| {
        Trial::test(name, || {
            check();
            Ok(())
        })
    };
    let lacks_tools = |page| page == "docs/maven.md" && !has_maven;
    let mut trials =
        Vec::from(PAGES.map(|page| trial(page, Box::new(move || follow(page))).with_ignored_flag(lacks_tools(page))));
    trials.push(trial("links", Box::new(links_lead_somewhere)));
    trials.push(trial("reference", Box::new(the_reference_has_every_command_and_option)));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn read(page: &str) -> String {
    fs::read_to_string(Path::new(ROOT).join(page)).unwrap()
}

fn follow(page: &str) {
    let reader = Project::new(&[]);
    symlink(Path::new(ROOT).join("samples"), reader.path("samples")).unwrap();
    for block in read(page).split("\n```").skip(1).step_by(2) {
        let (kind, text) = block.split_once('\n').unwrap();
        match kind.split_once(' ').unwrap_or((kind, "")) {
            ("sh", _) => text.replace("\\\n", "").lines().for_each(|line| type_in(&reader, line, "")),
            ("console", _) => {
                for step in format!("\n{text}").split("\n$ ").skip(1) {
                    let (line, shown) = step.split_once('\n').unwrap_or((step, ""));
                    type_in(&reader, line, shown);
                }
            }
            ("diff", file) => edit(&reader, file, text),
            ("java", _) => compile(&reader, text),
            _ => {}
        }
    }
}

fn type_in(reader: &Project, line: &str, shown: &str) {
    let line = line.replace("scripts/with-jdk ", "").replace("cargo run --release --", "byval");
    if ABOUT_THE_CHECKOUT.iter().any(|word| line.contains(word)) {
        return;
    }
    let outcome = run(&mut reader.shell(&format!("exec 2>&1\n{line}")));
    assert_eq!(outcome.status, Some(shown.contains("error:").into()), "{line}\n{}", outcome.stdout);

    let is_measuring = MEASURING.iter().any(|word| line.contains(word));
    let words = |line: &str| -> Vec<String> {
        line.split_whitespace().filter(|word| !(is_measuring && is_figure(word))).map(str::to_owned).collect()
    };
    let mut printed = outcome.stdout.lines().map(words);
    for wanted in shown.lines().filter(|wanted| !matches!(wanted.trim(), "" | "...")) {
        assert!(printed.any(|got| got == words(wanted)), "{line}\nlacks: {wanted}\n{}", outcome.stdout);
    }
}

fn is_figure(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_digit() || first == '~')
        || ["ms", "s", "KB", "MB", "GB"].contains(&word)
}

fn edit(reader: &Project, file: &str, diff: &str) {
    let side = |sign| diff.lines().filter_map(|line| line.strip_prefix([sign, ' '])).collect::<Vec<_>>().join("\n");
    let text = fs::read_to_string(reader.path(file)).unwrap();
    assert_eq!(text.matches(&side('-')).count(), 1, "{diff}");
    reader.write(file, text.replace(&side('-'), &side('+')));
}

fn compile(reader: &Project, example: &str) {
    let attempt = |source: &str| {
        reader.write("Example.java", source);
        run(&mut reader.command("compile -d example Example.java"))
    };
    if attempt(example).status != Some(0) {
        expect_output(attempt(&format!("void main() {{\n{example}\n}}")), "");
    }
}

fn links_lead_somewhere() {
    for page in PAGES {
        let text = read(page);
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(Path::new(ROOT).join(page).with_file_name(target).exists(), "{page}: {target}");
        }
    }
}

/// The completion script knows them all.
fn the_reference_has_every_command_and_option() {
    let reference = read("docs/commands.md") + &read("docs/tools.md");
    let script = run(&mut Project::new(&[]).command("completions fish")).stdout;
    let script = &script[script.find("\ncomplete ").unwrap()..];
    let names = |before| script.split(before).skip(1).filter_map(|rest| rest.split([' ', '"', '\n']).next());
    let commands = names(" -f -a \"").map(|command| format!("byval {command}"));
    let options = names(" -l ").filter(|&option| option != "help").map(|option| format!("--{option}"));
    let all: Vec<_> = commands.chain(options).collect();
    assert!(["byval jar", "--boxed"].iter().all(|known| all.iter().any(|name| name == known)), "{all:?}");
    let missing: Vec<_> = all.iter().filter(|&name| !reference.contains(name)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
