//! The baselines: the least that SQLite or Loro must do for the same job.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use loro::{ExportMode, LoroDoc, LoroText};
use rusqlite::Connection;
use serde_json::Value;

use crate::data::NEEDLE;

/// Makes the benchmark's own executable act as a bare process: `FLAG DATABASE JOB ID`.
pub const FLAG: &str = "--bare";

/// One table of the exported records, with the ready queue worked out beforehand.
pub fn build(database: &Path, export: &str, ready: &[String]) {
    let places: HashMap<_, _> = ready.iter().map(String::as_str).zip(0..).collect();
    let connection = Connection::open(database).unwrap();
    let schema = "PRAGMA journal_mode = WAL; BEGIN; CREATE TABLE records (id TEXT UNIQUE, place INTEGER, json TEXT);
                  CREATE INDEX queue ON records (place) WHERE place IS NOT NULL";
    connection.execute_batch(schema).unwrap();
    for line in export.lines() {
        let id = id_of(line);
        connection.execute("INSERT INTO records VALUES (?, ?, ?)", (id, places.get(id), line)).unwrap();
    }
    connection.execute_batch("COMMIT").unwrap();
}

/// A record starts `{"id":"`.
pub fn id_of(record: &str) -> &str {
    record.split('"').nth(3).unwrap()
}

pub fn run(args: &[String]) {
    let [database, job, id] = args else { panic!("usage: {FLAG} DATABASE JOB ID") };
    let connection = Connection::open(database).unwrap();
    let clause = match job.as_str() {
        "show" => format!("WHERE id = '{id}'"),
        "ready-50" => "WHERE place IS NOT NULL ORDER BY place LIMIT 50".into(),
        "ready" => "WHERE place IS NOT NULL ORDER BY place".into(),
        "search" => format!("WHERE json LIKE '%{NEEDLE}%'"),
        "export" => String::new(),
        _ => {
            let insert = "PRAGMA synchronous = FULL; INSERT INTO records VALUES (hex(randomblob(8)), NULL, '{}')";
            return connection.execute_batch(insert).unwrap();
        }
    };
    let mut statement = connection.prepare(&format!("SELECT json FROM records {clause}")).unwrap();
    let (mut rows, mut out) = (statement.query(()).unwrap(), BufWriter::with_capacity(1 << 16, std::io::stdout()));
    while let Some(row) = rows.next().unwrap() {
        out.write_all(row.get_ref(0).unwrap().as_bytes().unwrap()).and_then(|()| out.write_all(b"\n")).unwrap();
    }
}

/// The time to put one parsed issue into a new Loro document and encode that.
pub fn encoding(issue: &Value) -> Duration {
    let started = Instant::now();
    let document = LoroDoc::new();
    let record = document.get_map("record");
    for (key, value) in issue.as_object().unwrap() {
        match value {
            Value::String(prose) if key == "description" => {
                record.insert_container(key, LoroText::new()).unwrap().insert(0, prose).unwrap();
            }
            value => record.insert(key, value.clone()).unwrap(),
        }
    }
    std::hint::black_box(document.export(ExportMode::all_updates()).unwrap());
    drop((record, document));
    started.elapsed()
}
