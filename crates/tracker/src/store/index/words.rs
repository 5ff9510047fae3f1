//! Keeps the full-text index, and each strand's time of update, in step with the strands' records.

use braid_base::error::Result;
use braid_base::parallel;
use braid_core::Strand;
use braid_core::search::StrandTerms;
use braid_system::sqlite::{DatabaseError, Sql, micros, parse_json};

use crate::store::Reader;

/// What the store has of a strand that has changed.
struct ChangedStrand {
    number: i64,
    /// `None` if it is deleted.
    record: Option<String>,
    /// The hash of the text that is indexed now. `None` if there is none.
    indexed_hash: Option<i64>,
}

/// A live strand's row of `updates`.
struct UpdateRow {
    updated_at: i64,
    text_hash: i64,
}

/// What to index of a strand.
struct NewRows {
    number: i64,
    /// `None` if it is deleted.
    update: Option<UpdateRow>,
    /// `None` if it is deleted, or if those in the index are still right, as they are after a claim.
    terms: Option<StrandTerms>,
}

/// Indexes the strands whose documents have changed since `revision`. Other threads work out their terms.
///
/// FTS5 writes out a piece of its index whenever a number is lower than the last, and before most statements that write
/// to another table. Merging many small pieces is slow. So the terms go first, in order, with no other write among them.
pub(super) fn index_words_since(reader: &Reader<'_>, revision: i64) -> Result<()> {
    let db = reader.sql();
    let mut numbers: Vec<i64> = db.all("SELECT n FROM documents WHERE revision > ?", [revision], |row| row.get(0))?;
    numbers.sort_unstable();

    let mut updates = Vec::new();
    parallel::map_sized_in_order(
        numbers.into_iter().map(|number| ChangedStrand::read(db, number)),
        |changed| changed.as_ref().map_or(0, ChangedStrand::size),
        |changed| changed?.new_rows(),
        |rows| {
            let NewRows { number, update, terms } = rows?;
            if let Some(StrandTerms { title, body, title_keys }) = terms {
                let replace = "INSERT OR REPLACE INTO words (rowid, title, body, title_keys) VALUES (?, ?, ?, ?)";
                db.execute(replace, (number, title, body, title_keys))?;
            }
            updates.push((number, update));
            Ok(())
        },
    )?;

    for (number, update) in updates {
        save_update(db, number, update)?;
    }
    Ok(())
}

/// Saves a strand's row of `updates` or, if the strand is deleted, removes that and its terms.
fn save_update(db: Sql<'_>, number: i64, update: Option<UpdateRow>) -> Result<(), DatabaseError> {
    let Some(UpdateRow { updated_at, text_hash }) = update else {
        db.execute("DELETE FROM updates WHERE n = ?", [number])?;
        return db.execute("DELETE FROM words WHERE rowid = ?", [number]);
    };
    db.execute(
        "INSERT OR REPLACE INTO updates (n, updated_at, text_hash) VALUES (?, ?, ?)",
        (number, updated_at, text_hash),
    )
}

impl ChangedStrand {
    fn read(db: Sql<'_>, number: i64) -> Result<Self> {
        let record = db.one("SELECT json FROM records WHERE n = ?", [number])?;
        let indexed_hash = db.one("SELECT text_hash FROM updates WHERE n = ?", [number])?;
        Ok(Self { number, record, indexed_hash })
    }

    fn size(&self) -> usize {
        self.record.as_ref().map_or(0, String::len)
    }

    fn new_rows(self) -> Result<NewRows> {
        let Some(record) = &self.record else {
            return Ok(NewRows { number: self.number, update: None, terms: None });
        };
        let strand: Strand = parse_json(record)?;
        let text_hash = StrandTerms::source_hash(&strand).cast_signed();
        Ok(NewRows {
            number: self.number,
            update: Some(UpdateRow { updated_at: micros(strand.updated_at.instant()), text_hash }),
            terms: (self.indexed_hash != Some(text_hash)).then(|| StrandTerms::of(&strand)),
        })
    }
}

/// The FTS5 query for any of these phrases. They have only letters, digits and marks, so quotes make each plain text.
pub(super) fn match_any<'a>(phrases: impl IntoIterator<Item = &'a str>) -> String {
    let quoted: Vec<String> = phrases.into_iter().map(|phrase| format!("\"{phrase}\"")).collect();
    // An empty query is an error, and an empty phrase matches nothing.
    if quoted.is_empty() { r#""""#.to_owned() } else { quoted.join(" OR ") }
}
