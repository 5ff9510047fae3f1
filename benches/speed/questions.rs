//! Times the questions that a lead asks: the log, a search for words, and each filter.

use crate::commands::{LISTING, MAX_AGENT_QUERY_RATIO};
use crate::data::{Issues, RARE_WORD};
use crate::measure::{Job, SMALL_RUNS, medians};
use crate::report::Report;
use crate::skein::{Skein, words};

/// Compares each question with a plain listing.
pub fn measure(report: &mut Report, skeins: &[Skein]) {
    for skein in skeins {
        let mut commands = vec![LISTING.to_owned()];
        commands.extend(questions(skein));
        let job_for = |command| -> Job<'_> { Box::new(move |_| skein.braid(&words(command))) };
        let jobs: Vec<_> = commands.iter().map(|command| job_for(command)).collect();

        let times = medians(SMALL_RUNS, &jobs);
        for (command, time) in commands.iter().zip(&times).skip(1) {
            report.ratio(command, skein.size, *time, LISTING, times[0], MAX_AGENT_QUERY_RATIO);
        }
    }
}

/// A filter is quick in one way if few strands pass it, and in another if many do. So most are asked both ways.
fn questions(skein: &Skein) -> Vec<String> {
    let epics = skein.run("list --all --type epic --limit 1");
    let epic = epics.split(' ').next().unwrap();
    let early = Issues::time_of(100);
    let late = Issues::time_of(skein.size - 100);
    let last_fiftieth = Issues::time_of(skein.size - skein.size / 50);

    let filters = [
        format!("--parent {epic}"),
        "--status in_progress,deferred".to_owned(),
        "--status blocked,review".to_owned(),
        "--any-label area-1,area-2".to_owned(),
        "--any-label no-such-label".to_owned(),
        "--not-label area-1".to_owned(),
        "--unassigned".to_owned(),
        "--assignee @me".to_owned(),
        format!("--updated-since {early}"),
        format!("--updated-since {last_fiftieth}"),
        format!("--updated-since {late}"),
        format!("--updated-before {early}"),
        format!("--updated-before {late}"),
        "--stuck".to_owned(),
    ];

    let mut questions = vec![
        "log --limit 50".to_owned(),
        "log --by agent-3 --limit 50".to_owned(),
        format!("find {RARE_WORD} --limit 20"),
    ];
    for listing in ["list", "ready"] {
        questions.extend(filters.iter().map(|filter| format!("{listing} {filter} --limit 50")));
    }
    questions
}
