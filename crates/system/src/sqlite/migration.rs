//! Brings a store that an earlier release made up to this release's format.
//!
//! A store records two numbers:
//!
//! - Its *format* says which tables it has. It is kept in the table `format`, which a store of the first format lacks.
//! - SQLite's `user_version` is the oldest format whose release can still use the store. Every release refuses a store
//!   in which that number is above its own format.
//!
//! A [`Migration`] only adds, and so leaves `user_version` alone. An earlier release therefore goes on working with a
//! migrated store, whether it is started later or has the store open already.
//!
//! Migrations run inside the first transaction that writes, so they commit with it or not at all. A query never
//! migrates, because it must work on a read-only disk, and must not wait for another process's lock.

use rusqlite::Connection;

use super::error::DatabaseError;
use super::sql::Sql;

/// The format of a store that has had no migration.
pub(super) const FIRST_FORMAT: i32 = 1;

/// The step from one format to the next.
pub struct Migration {
    /// The statements that make the step. What they add must stay right while an earlier release writes to the store.
    pub statements: &'static str,
    /// Statements that make a `TEMP` table or view for each table that the step adds, so that queries can run on a
    /// store that has not taken the step.
    pub stand_ins: &'static str,
}

/// The format that a store has after all of `migrations`.
pub(super) fn latest_format(migrations: &[Migration]) -> i32 {
    FIRST_FORMAT + migrations.len() as i32
}

/// Runs the migrations that the store lacks. The caller has begun a transaction that holds the write lock.
pub(super) fn migrate(transaction: &Connection, migrations: &[Migration]) -> Result<(), DatabaseError> {
    let pending = pending(transaction, migrations)?;
    if pending.is_empty() {
        return Ok(());
    }

    for migration in pending {
        transaction.execute_batch(migration.statements)?;
    }
    transaction
        .execute_batch("CREATE TABLE IF NOT EXISTS format (number INTEGER NOT NULL) STRICT; DELETE FROM format;")?;
    Sql(transaction).execute("INSERT INTO format (number) VALUES (?)", [latest_format(migrations)])
}

/// Adds the stand-ins of the migrations that the store lacks. They go when the caller rolls its transaction back.
pub(super) fn add_stand_ins(transaction: &Connection, migrations: &[Migration]) -> Result<(), DatabaseError> {
    for migration in pending(transaction, migrations)? {
        transaction.execute_batch(migration.stand_ins)?;
    }
    Ok(())
}

/// Refuses a store that a later release has changed in a way that this one cannot follow.
pub(super) fn check_not_too_new(connection: &Connection, migrations: &[Migration]) -> Result<(), DatabaseError> {
    let found = Sql(connection).one("PRAGMA user_version", ())?.unwrap_or(FIRST_FORMAT);
    let supported = latest_format(migrations);
    if found > supported {
        return Err(DatabaseError::NewerFormat { found, supported });
    }
    Ok(())
}

/// The migrations that the store has not had. There are none if a later release has migrated it further.
///
/// Each transaction asks afresh, since another process may have migrated the store since the last one.
fn pending<'a>(transaction: &Connection, migrations: &'a [Migration]) -> Result<&'a [Migration], DatabaseError> {
    check_not_too_new(transaction, migrations)?;

    let format = stored_format(Sql(transaction))?;
    let steps_taken = usize::try_from(format - i64::from(FIRST_FORMAT)).map_err(DatabaseError::damaged)?;
    Ok(migrations.get(steps_taken..).unwrap_or_default())
}

fn stored_format(db: Sql<'_>) -> Result<i64, DatabaseError> {
    let table: Option<String> = db.one("SELECT name FROM sqlite_schema WHERE name = 'format'", ())?;
    if table.is_none() {
        return Ok(FIRST_FORMAT.into());
    }
    let format: Option<u32> = db.one("SELECT number FROM format", ())?;
    format.map(i64::from).ok_or_else(|| DatabaseError::damaged("its format is not recorded"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADD_A: Migration = Migration { statements: "CREATE TABLE a (n)", stand_ins: "CREATE TEMP TABLE a (n)" };
    const ADD_B: Migration = Migration { statements: "CREATE TABLE b (n)", stand_ins: "CREATE TEMP TABLE b (n)" };
    const BROKEN: Migration = Migration { statements: "CREATE TABLE c (n); nonsense", stand_ins: "" };

    fn migrate_and_commit(connection: &mut Connection, migrations: &[Migration]) -> Result<(), DatabaseError> {
        let transaction = connection.transaction()?;
        migrate(&transaction, migrations)?;
        Ok(transaction.commit()?)
    }

    fn has_table(connection: &Connection, name: &str) -> bool {
        connection.prepare(&format!("SELECT * FROM {name}")).is_ok()
    }

    #[test]
    fn each_step_runs_once_and_an_earlier_release_leaves_a_later_format_alone() {
        let mut connection = Connection::open_in_memory().unwrap();

        migrate_and_commit(&mut connection, &[ADD_A]).unwrap();
        migrate_and_commit(&mut connection, &[ADD_A, ADD_B]).unwrap();
        migrate_and_commit(&mut connection, &[ADD_A]).unwrap();

        assert!(has_table(&connection, "b"));
        assert_eq!(stored_format(Sql(&connection)).unwrap(), 3);
    }

    #[test]
    fn a_step_that_fails_undoes_those_before_it() {
        let mut connection = Connection::open_in_memory().unwrap();

        migrate_and_commit(&mut connection, &[ADD_A, BROKEN]).unwrap_err();

        assert!(!has_table(&connection, "a") && !has_table(&connection, "c"));
        assert_eq!(stored_format(Sql(&connection)).unwrap(), 1);
    }

    #[test]
    fn stand_ins_last_for_one_transaction() {
        let mut connection = Connection::open_in_memory().unwrap();

        let transaction = connection.transaction().unwrap();
        add_stand_ins(&transaction, &[ADD_A]).unwrap();
        assert!(has_table(&transaction, "a"));
        drop(transaction);

        assert!(!has_table(&connection, "a"));
    }
}
