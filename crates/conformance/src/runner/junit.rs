//! Writes a [`Report`] as JUnit XML.
//!
//! There is a `testsuite` for each profile, and one named `run` for the problems of the run as a whole.
//!
//! A *profile* is a part of the spec that an implementation may claim to meet, such as `core` or `sync`.

use maud::{Markup, html};

use super::report::{Report, ScenarioResult, Verdict};
use super::scenario::PROFILES;

/// The whole XML document.
pub fn to_xml(report: &Report) -> String {
    let suites = html! {
        testsuites name="braid conformance" {
            @for profile in PROFILES {
                (profile_suite(profile, &report.results))
            }
            @if !report.problems.is_empty() {
                (problems_suite(&report.problems))
            }
        }
    };
    let body = suites.into_string().replace(is_illegal_in_xml, "\u{fffd}");
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{body}\n")
}

/// XML cannot hold these characters even when they are escaped, and a failure may quote anything.
fn is_illegal_in_xml(character: char) -> bool {
    matches!(character, '\0'..='\x08' | '\x0b'..='\x1f' | '\u{fffe}' | '\u{ffff}')
}

/// The `testsuite` of one profile, or nothing if none of its scenarios ran.
fn profile_suite(profile: &str, all_results: &[ScenarioResult]) -> Markup {
    let mut results: Vec<_> = all_results.iter().filter(|result| result.scenario.has_tag(profile)).collect();
    if results.is_empty() {
        return html! {};
    }
    results.sort_by_key(|result| (&result.scenario.file, result.scenario.line));

    let failures = results.iter().filter(|result| result.failure().is_some()).count();
    let known_failures = results.iter().filter(|result| result.is_known_failure()).count();
    html! {
        testsuite name=(profile) tests=(results.len()) failures=(failures) skipped=(known_failures) {
            @for result in results {
                "\n"
                (test_case(result))
            }
        }
    }
}

fn test_case(result: &ScenarioResult) -> Markup {
    let scenario = &result.scenario;
    let seconds = format!("{:.3}", result.duration.as_secs_f64());
    html! {
        testcase classname=(scenario.file) name=(scenario.name()) line=(scenario.line) time=(seconds) {
            properties {
                @for id in scenario.requirements() {
                    property name="requirement" value=(id) {}
                }
            }
            @if let Some(reason) = result.failure() {
                failure message=(first_line(reason)) { (reason) }
            } @else if let Verdict::KnownFailure(reason) = &result.verdict {
                skipped message="known failure" { (reason) }
            }
        }
    }
}

fn problems_suite(problems: &[String]) -> Markup {
    html! {
        testsuite name="run" tests=(problems.len()) failures=(problems.len()) {
            @for problem in problems {
                testcase classname="run" name=(first_line(problem)) {
                    failure { (problem) }
                }
            }
        }
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
