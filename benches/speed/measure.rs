//! The time and peak memory of whole processes.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

/// How many times each quick command is timed.
pub const SMALL_RUNS: usize = 61;

/// The first argument that makes the benchmark's own executable run a command and print its peak memory.
///
/// A child's peak starts from its parent's size, so the parent must be a fresh process and not the benchmark itself.
pub const PEAK_MEMORY_FLAG: &str = "--peak";

const BYTES_PER_MEGABYTE: f64 = 1e6;

/// Something to time many times. Given the number of a run, it gives the command for that run.
pub type Job<'a> = Box<dyn Fn(usize) -> Command + 'a>;

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The command `git ARGUMENTS`, run in a folder.
pub fn git(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(arguments.split(' '));
    command
}

/// Runs a command that must succeed, untimed. Returns its stdout, with no white space at the end.
pub fn stdout_of(mut command: Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    str::from_utf8(&output.stdout).unwrap().trim_end().to_owned()
}

/// Runs a command that must succeed, with its output thrown away. Returns the time from its start to its end.
pub fn time_command(mut command: Command) -> Duration {
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
    assert!(status.success(), "{command:?} failed");
    started.elapsed()
}

/// The median time of each job.
pub fn medians(runs: usize, jobs: &[Job<'_>]) -> Vec<Duration> {
    medians_in_turn(runs, jobs, |job, run| time_command(job(run)))
}

/// The median time that `time_one` gives for each subject. It is also given the number of the run.
///
/// The subjects take turns, so that drift in the machine's speed affects them all alike.
pub fn medians_in_turn<T>(runs: usize, subjects: &[T], time_one: impl Fn(&T, usize) -> Duration) -> Vec<Duration> {
    let mut times_by_subject = vec![Vec::new(); subjects.len()];
    for run in 0..runs {
        for (subject, times) in subjects.iter().zip(&mut times_by_subject) {
            times.push(time_one(subject, run));
        }
    }
    times_by_subject.into_iter().map(median).collect()
}

/// Runs a command that must succeed, and returns the most memory that it used.
pub fn peak_megabytes(command: Command) -> f64 {
    let output = with_peak_memory(&command).stdout(Stdio::null()).output().unwrap();
    peak_megabytes_in(&output.stderr)
}

/// Wraps a command so that its stderr is piped, and ends with a line that gives its peak memory.
pub fn with_peak_memory(command: &Command) -> Command {
    let mut wrapper = Command::new(std::env::current_exe().unwrap());
    wrapper.arg(PEAK_MEMORY_FLAG).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            wrapper.env(name, value);
        }
    }
    wrapper.stderr(Stdio::piped());
    wrapper
}

/// Reads the figure from the stderr of a command that [`with_peak_memory`] wrapped.
pub fn peak_megabytes_in(stderr: &[u8]) -> f64 {
    let stderr = String::from_utf8_lossy(stderr);
    let bytes: f64 = stderr.lines().last().unwrap().parse().unwrap();
    bytes / BYTES_PER_MEGABYTE
}

/// The main function of the wrapper that [`with_peak_memory`] starts. Runs `command_line`, and then prints its peak
/// memory in bytes on stderr.
pub fn run_and_print_peak_memory(command_line: &[String]) {
    let (program, args) = command_line.split_first().unwrap();
    let outcome = Command::new(program).args(args).spawn().unwrap().wait4().unwrap();
    assert!(outcome.status.success());
    eprintln!("{}", outcome.rusage.maxrss);
}
