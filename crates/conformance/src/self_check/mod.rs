//! Shows that the suite can fail. The runner starts itself again as the suite, against itself as a faulty braid.

pub mod wrapper;

use std::{env, fs, os::unix::fs::symlink};

use futures_util::{StreamExt, stream};
use regex::Regex;
use tempfile::TempDir;
use tokio::process::Command;

use crate::report::Report;

/// A fault, the scenario that must catch it, and a control: a scenario close by that it must leave passing.
/// Each scenario is given by a part of its name that no other has.
struct Headline {
    name: &'static str,
    fault: wrapper::Fault,
    requirement: &'static str,
    catcher: &'static str,
    /// A part of the failure, which shows that it is the fault's doing.
    saying: &'static str,
    control: &'static str,
}

const LEAK: Headline = Headline {
    name: "braid-that-leaks",
    fault: wrapper::leaking,
    requirement: "SECRET-2",
    catcher: "A whole session never shows it [2025-11-25]",
    saying: "a server message holds a doc id",
    control: "A strand is read by its id or a fragment [gat]",
};

const HEADLINES: [Headline; 6] = [
    LEAK,
    Headline {
        name: "braid-with-no-gate",
        fault: wrapper::ungated,
        requirement: "TIER-2",
        catcher: r#"A call is refused below its tier, and works in it [delete | {"ids": ["br-a"], "force": true}"#,
        saying: "last status: Success",
        control: "Each tier serves its own tools [2025-11-25]",
    },
    Headline {
        name: "braid-with-no-tool-limit",
        fault: wrapper::unlimited,
        requirement: "SHARE-4",
        catcher: "33 tools are refused, but may be shared in two commands [--all]",
        saying: "last status: Success",
        control: "32 tools pass [--all]",
    },
    Headline {
        name: "braid-that-half-creates",
        fault: wrapper::half_creating,
        requirement: "ATOM-2",
        catcher: "A bad edge after a good one creates nothing [blocks:br-none]",
        saying: "the state changed",
        control: "A strand is born with its edges [call braid_create",
    },
    Headline {
        name: "braid-that-imports-tombstones",
        fault: wrapper::resurrecting,
        requirement: "IMPORT-3",
        catcher: r#"leaves an existing strand alone ["title": "T", "status": "open", "deleted_at""#,
        saying: "expected 0, found 2",
        control: "braid_import saves its change and says offline",
    },
    Headline {
        name: "braid-that-always-confirms",
        fault: wrapper::boasting,
        requirement: "ACK-3",
        catcher: "A server whose relay has died says so",
        saying: r#"expected "offline", found "confirmed""#,
        control: "A confirmed call outlives the server and the relay",
    },
];

/// The fault that a program of this name has.
pub fn fault_named(program: &str) -> Option<wrapper::Fault> {
    HEADLINES.iter().find(|headline| program.rsplit('/').next() == Some(headline.name)).map(|headline| headline.fault)
}

/// A run of a headline's two scenarios, and what must come of it.
struct Check {
    name: String,
    headline: &'static Headline,
    known_failures: String,
    succeeds: bool,
    /// Regular expressions for what it prints, and for its JUnit file.
    prints: Vec<String>,
    junit: Vec<&'static str>,
}

fn checks() -> Vec<Check> {
    let caught = |headline: &'static Headline| {
        let [catcher, saying] = [headline.catcher, headline.saying].map(regex::escape);
        let not_met = format!(r"(?m)^\w+ +1 of 2 .* {}(,|$)", headline.requirement);
        let prints = vec![format!("(?s)FAILED [^\n]*{catcher}.*{saying}"), not_met, "\n1 passed, 1 failed\n".into()];
        let name = format!("{} fails {}", headline.name, headline.requirement);
        Check { name, headline, known_failures: String::new(), succeeds: false, prints, junit: Vec::new() }
    };
    let on_leak = |name: &str, known_failures: &str, succeeds, prints: &str, junit: &[&'static str]| Check {
        name: name.into(),
        headline: &LEAK,
        known_failures: known_failures.into(),
        succeeds,
        prints: vec![prints.into()],
        junit: junit.into(),
    };
    let known = format!("# It leaks.\n\nsecret.feature:1: {}\n", LEAK.catcher);
    let mut checks = Vec::from_iter(HEADLINES.iter().map(caught));
    checks.extend([
        on_leak(
            "JUnit holds each scenario, its requirements and its failure",
            "",
            false,
            "1 passed, 1 failed",
            &[
                r#"<testsuite name="core" tests="2" failures="1" skipped="0">"#,
                r#"classname="mcp-resources.feature" name="A strand is read .*</properties></testcase>"#,
                r#"value="SECRET-2".*<failure message="And I read &quot;braid://skein&quot;">"#,
            ],
        ),
        on_leak(
            "a known failure is excused but not met, and one that did not run is not judged",
            &format!("{known}mcp-tiers.feature: The hints are honest"),
            true,
            "(?s) SECRET-2\n.*1 passed, 0 failed, 1 known to fail",
            &[r#"failures="0" skipped="1""#, r#"<skipped message="known failure">"#],
        ),
        on_leak(
            "a known failure that passes fails the run",
            &format!("{known}mcp-resources.feature: A strand is read by its id or a fragment"),
            false,
            "(?s)take it out of the known failures.*0 passed, 1 failed",
            &[r#"failures="1" skipped="1""#],
        ),
        on_leak(
            "a known failure that names no scenario fails the run",
            &format!("{known}secret.feature: A whole session never shows it [1999-01-01]"),
            false,
            "(?s)names no scenario.*1 passed, 1 failed",
            &[r#"<testsuite name="run" tests="1" failures="1">"#],
        ),
    ]);
    checks
}

impl Check {
    async fn run(&self) -> Result<(), String> {
        let (folder, runner) = (TempDir::new().unwrap(), env::current_exe().unwrap());
        let [braid, known, junit] = [self.headline.name, "known", "junit.xml"].map(|name| folder.path().join(name));
        symlink(&runner, &braid).unwrap();
        fs::write(&known, &self.known_failures).unwrap();
        let mut suite = Command::new(runner);
        suite.args([self.headline.catcher, self.headline.control, "--junit"]).arg(&junit);
        suite.env("BRAID_UNDER_TEST", braid).env("BRAID_KNOWN_FAILURES", known).env_remove("BRAID_RELAY_COMMAND");
        let output = suite.output().await.unwrap();

        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        if output.status.code() != Some(i32::from(!self.succeeds)) {
            return Err(format!("it ended with {}:\n{printed}", output.status));
        }
        let junit = fs::read_to_string(junit).unwrap_or_default();
        let expected =
            self.prints.iter().map(|p| (p.as_str(), &printed)).chain(self.junit.iter().map(|p| (*p, &junit)));
        match { expected }.find(|(pattern, text)| !Regex::new(pattern).unwrap().is_match(text)) {
            Some((pattern, text)) => Err(format!("nothing matches {pattern:?} in:\n{text}")),
            None => Ok(()),
        }
    }
}

pub async fn run(report: &mut Report) {
    let checks = checks();
    let mut results = stream::iter(&checks).map(|check| async move { (&check.name, check.run().await) }).buffered(3);
    while let Some((name, result)) = results.next().await {
        match result {
            Ok(()) => println!("self-check passed: {name}"),
            Err(why) => report.fail(format!("self-check: {name}\n  {}", why.replace('\n', "\n  | "))),
        }
    }
}
