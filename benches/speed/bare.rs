//! The baselines: the least that SQLite or Loro must do for the same job.
//!
//! A *bare process* is this benchmark's own executable, started with [`FLAG`]. It opens a plain SQLite copy of a
//! skein's records, runs one statement, and prints the rows.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use loro::{ExportMode, LoroDoc, LoroText};
use rusqlite::Connection;
use serde_json::Value;

use crate::data::SEARCH_WORD;

/// The first argument of a bare process. The others are its database, its baseline's name, and a strand's id.
pub const FLAG: &str = "--bare";

/// One table of records. `place` is a record's position in the ready queue, or `NULL` if it is not ready.
const SCHEMA: &str = "
    CREATE TABLE records (id TEXT UNIQUE, place INTEGER, json TEXT);
    CREATE INDEX queue ON records (place) WHERE place IS NOT NULL
";

/// The work that a bare process does.
#[derive(Clone, Copy, Debug)]
pub enum Baseline {
    /// Prints one record.
    Show,
    /// Prints the first 50 records of the ready queue.
    First50Ready,
    /// Prints the whole ready queue.
    Ready,
    /// Prints the records that hold the search word.
    Search,
    /// Prints every record.
    Export,
    /// Adds one row, and waits until it is on disk.
    Insert,
}

impl Baseline {
    const ALL: [Self; 6] = [Self::Show, Self::First50Ready, Self::Ready, Self::Search, Self::Export, Self::Insert];

    /// Its name on a bare process's command line.
    fn name(self) -> String {
        format!("{self:?}")
    }

    fn named(name: &str) -> Self {
        Self::ALL.into_iter().find(|baseline| baseline.name() == name).unwrap()
    }
}

/// Makes the plain SQLite database that bare processes read, from the records of an export.
/// `ready_ids` is the ready queue in order, so that a bare process need not work it out.
pub fn create_database(path: &Path, export: &str, ready_ids: &[String]) {
    let places: HashMap<&str, i64> = ready_ids.iter().map(String::as_str).zip(0..).collect();

    let connection = Connection::open(path).unwrap();
    connection.execute_batch("PRAGMA journal_mode = WAL; BEGIN").unwrap();
    connection.execute_batch(SCHEMA).unwrap();
    for record in export.lines() {
        let id = id_of(record);
        connection.execute("INSERT INTO records VALUES (?, ?, ?)", (id, places.get(id), record)).unwrap();
    }
    connection.execute_batch("COMMIT").unwrap();
}

/// The id of an exported record, which is always its first field.
pub fn id_of(record: &str) -> &str {
    let from_id_on = record.strip_prefix(r#"{"id":""#).unwrap();
    let (id, _) = from_id_on.split_once('"').unwrap();
    id
}

/// The command that starts a bare process. Only [`Baseline::Show`] uses `strand_id`.
pub fn command(database: &Path, baseline: Baseline, strand_id: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.arg(FLAG).arg(database).arg(baseline.name()).arg(strand_id);
    command
}

/// The main function of a bare process. `args` are the arguments that follow [`FLAG`].
pub fn run(args: &[String]) {
    let [database, baseline, strand_id] = args else { panic!("usage: {FLAG} DATABASE BASELINE ID") };
    let connection = Connection::open(database).unwrap();

    match Baseline::named(baseline) {
        Baseline::Show => print_records(&connection, &format!("WHERE id = '{strand_id}'")),
        Baseline::First50Ready => print_records(&connection, "WHERE place IS NOT NULL ORDER BY place LIMIT 50"),
        Baseline::Ready => print_records(&connection, "WHERE place IS NOT NULL ORDER BY place"),
        Baseline::Search => print_records(&connection, &format!("WHERE json LIKE '%{SEARCH_WORD}%'")),
        Baseline::Export => print_records(&connection, ""),
        Baseline::Insert => {
            let insert = "PRAGMA synchronous = FULL; INSERT INTO records VALUES (hex(randomblob(8)), NULL, '{}')";
            connection.execute_batch(insert).unwrap();
        }
    }
}

/// Prints each record that the SQL `clauses` select, on a line of its own.
fn print_records(connection: &Connection, clauses: &str) {
    let mut statement = connection.prepare(&format!("SELECT json FROM records {clauses}")).unwrap();
    let mut rows = statement.query(()).unwrap();
    let mut stdout = BufWriter::with_capacity(1 << 16, std::io::stdout());
    while let Some(row) = rows.next().unwrap() {
        let record = row.get_ref(0).unwrap().as_bytes().unwrap();
        stdout.write_all(record).unwrap();
        stdout.write_all(b"\n").unwrap();
    }
}

/// The time to put one parsed issue into a new Loro document, encode that, and free it.
pub fn time_loro_encoding(issue: &Value) -> Duration {
    let started = Instant::now();
    encode_with_loro(issue);
    started.elapsed()
}

fn encode_with_loro(issue: &Value) {
    let document = LoroDoc::new();
    let record = document.get_map("record");
    for (key, value) in issue.as_object().unwrap() {
        match value {
            Value::String(prose) if key == "description" => {
                let text = record.insert_container(key, LoroText::new()).unwrap();
                text.insert(0, prose).unwrap();
            }
            _ => record.insert(key, value.clone()).unwrap(),
        }
    }
    std::hint::black_box(document.export(ExportMode::all_updates()).unwrap());
}
