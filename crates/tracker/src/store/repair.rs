//! Checks the file, and builds the index again from the documents.

use braid_base::error::{Result, UserError};

use super::{INDEX, Reader, Store, Writer};
use braid_base::parallel;

const TABLES: [&str; 7] = ["strands", "records", "haystacks", "labels", "edges", "holds", "totals"];

impl Store {
    /// What SQLite finds wrong with the file.
    pub fn integrity_problems(&self) -> Result<Vec<String>> {
        let found =
            self.read(|store| Ok(store.0.all("PRAGMA integrity_check(5)", (), |row| row.get::<_, String>(0))?))?;
        Ok(found.into_iter().filter(|fault| fault != "ok").collect())
    }

    /// Returns whether the index was true to the documents. The new one is kept only if `keep` says so.
    pub fn rebuild_index(&mut self, keep: bool) -> Result<bool> {
        self.write(|store| {
            let (before, db) = (store.digest().ok(), store.0);
            db.execute_batch("SAVEPOINT rebuild")?;
            store.reindex()?;
            let was_true = before == Some(store.digest()?);
            db.execute_batch(if keep { "RELEASE rebuild" } else { "ROLLBACK TO rebuild; RELEASE rebuild" })?;
            if keep && !was_true {
                store.touch()?;
            }
            Ok(was_true)
        })
    }
}

impl Writer<'_> {
    fn reindex(&mut self) -> Result<()> {
        let (reader, drops): (Reader<'_>, String) =
            (**self, TABLES.map(|table| format!("DROP TABLE IF EXISTS {table};")).concat());
        reader.0.execute_batch(&(drops + INDEX))?;
        reader.documents_since(-1, |documents| {
            let read =
                |stored: Result<super::StoredDocument>| stored.and_then(|stored| Ok((stored.rows()?, stored.id)));
            parallel::map_in_order(documents, read, |read| {
                let (rows, id) = read?;
                let n = reader.0.one("SELECT n FROM documents WHERE id = ?", [&id])?;
                rows.index(reader.0, n.ok_or_else(|| UserError::new("a document has gone"))?, &id)
            })
        })
    }
}

impl Reader<'_> {
    fn digest(&self) -> Result<blake3::Hash> {
        let mut hasher = blake3::Hasher::new();
        for table in TABLES {
            // A total of nothing may or may not have its row.
            let only = if table == "totals" { "WHERE count <> 0" } else { "" };
            let mut statement = self.0.prepare(&format!("SELECT * FROM {table} NOT INDEXED {only}"))?;
            let (columns, mut rows) = (statement.column_count(), statement.query(())?);
            while let Some(row) = rows.next()? {
                for cell in (0..columns).map(|at| row.get_ref(at)) {
                    let cell = cell?;
                    let bytes = cell
                        .as_bytes()
                        .map_or_else(|_| format!("{cell:?}").into_bytes().into(), std::borrow::Cow::Borrowed);
                    hasher.update(&bytes.len().to_le_bytes()).update(&bytes);
                }
            }
        }
        Ok(hasher.finalize())
    }
}
