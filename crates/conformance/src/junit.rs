//! A report as JUnit XML: a `testsuite` for each profile, and one named `run` for the problems of the run as a whole.

use maud::{Markup, html};

use crate::{
    report::{Case, Report, Verdict},
    scenario::PROFILES,
};

pub fn xml(report: &Report) -> String {
    let problems = &report.problems;
    let suites = html! {
        testsuites name="braid conformance" {
            @for profile in PROFILES {
                (suite(profile, report.cases.iter().filter(|case| case.scenario.has(profile)).collect()))
            }
            @if !problems.is_empty() {
                testsuite name="run" tests=(problems.len()) failures=(problems.len()) {
                    @for problem in problems {
                        testcase classname="run" name=(problem.lines().next().unwrap_or_default()) { failure { (problem) } }
                    }
                }
            }
        }
    };
    // XML cannot hold these even when they are escaped, and a failure may quote anything.
    let is_illegal = |c| matches!(c, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{}\n", suites.0.replace(is_illegal, "\u{fffd}"))
}

fn suite(profile: &str, mut cases: Vec<&Case>) -> Markup {
    cases.sort_by_key(|case| (&case.scenario.file, case.scenario.line));
    let failures = cases.iter().filter_map(|case| case.complaint()).count();
    let known = cases.iter().filter(|case| matches!(case.verdict, Verdict::Known(_))).count();
    html! {
        @if !cases.is_empty() {
            testsuite name=(profile) tests=(cases.len()) failures=(failures) skipped=(known) {
                @for case in cases { "\n" (test(case)) }
            }
        }
    }
}

fn test(case @ Case { scenario, verdict, time }: &Case) -> Markup {
    html! {
        testcase classname=(scenario.file) name=(scenario.name()) line=(scenario.line) time=(format!("{:.3}", time.as_secs_f64())) {
            properties {
                @for id in scenario.requirements() { property name="requirement" value=(id) {} }
            }
            @if let Some(why) = case.complaint() {
                failure message=(why.lines().next().unwrap_or_default()) { (why) }
            } @else if let Verdict::Known(why) = verdict {
                skipped message="known failure" { (why) }
            }
        }
    }
}
