//! The time and peak memory of whole processes.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

/// Makes the benchmark's own executable run a command and report its peak memory.
/// A child's peak starts from its parent's size, so the parent must be a fresh process.
pub const PEAK_FLAG: &str = "--peak";

/// Gives the command for each run.
pub type Job<'a> = Box<dyn Fn(usize) -> Command + 'a>;

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

pub fn time(mut command: Command) -> Duration {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?} failed");
    started.elapsed()
}

/// Each job's median time, taking turns.
pub fn medians(runs: usize, jobs: &[Job<'_>]) -> Vec<Duration> {
    let mut times = vec![Vec::new(); jobs.len()];
    for run in 0..runs {
        jobs.iter().zip(&mut times).for_each(|(job, times)| times.push(time(job(run))));
    }
    times.into_iter().map(median).collect()
}

/// `command`, wrapped so that the last line on its stderr is its peak memory.
pub fn watched(command: &Command) -> Command {
    let mut wrapper = Command::new(std::env::current_exe().unwrap());
    wrapper.arg(PEAK_FLAG).arg(command.get_program()).args(command.get_args()).stderr(Stdio::piped());
    wrapper.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapper
}

pub fn megabytes_in(stderr: &[u8]) -> f64 {
    String::from_utf8_lossy(stderr).lines().last().unwrap().parse::<f64>().unwrap() / 1e6
}

pub fn peak_megabytes(command: Command) -> f64 {
    megabytes_in(&watched(&command).stdout(Stdio::null()).output().unwrap().stderr)
}

pub fn run_for_peak(args: &[String]) {
    let outcome = Command::new(&args[0]).args(&args[1..]).spawn().unwrap().wait4().unwrap();
    assert!(outcome.status.success());
    eprintln!("{}", outcome.rusage.maxrss);
}
