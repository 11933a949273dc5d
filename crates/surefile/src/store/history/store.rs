//! History in SQLite, shared by processes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension, params};

use super::{Done, Record};
use crate::base::changed_file::ChangedFile;
use crate::base::refusal::{Problem, Refusal, display_path};
use crate::config::settings::Settings;
use crate::store::database::{Database, Failure, Format, path_bytes, path_from_bytes};
use crate::store::state::StateDir;

const FORMAT: Format =
    Format { name: "history", migrations: &[VERSION_1, VERSION_2], page_size: 1024, unusable };
const VERSION_1: &str = "
        CREATE TABLE changes (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            at INTEGER NOT NULL,
            agent TEXT NOT NULL,
            owner TEXT NOT NULL,
            tool TEXT NOT NULL,
            -- The bytes of this change and of all before it, so that the size of any tail is a subtraction.
            total INTEGER NOT NULL,
            size INTEGER NOT NULL,
            is_saved INTEGER NOT NULL DEFAULT 0,
            -- Whether a change that is not itself undone has taken it back.
            is_undone INTEGER NOT NULL DEFAULT 0,
            steps TEXT NOT NULL
        );
        CREATE TABLE undoings (change INTEGER REFERENCES changes ON DELETE CASCADE, undone_by INTEGER, PRIMARY KEY (change, undone_by)) WITHOUT ROWID;
        CREATE INDEX undoings_by_undoer ON undoings (undone_by);
        CREATE TABLE paths (change INTEGER REFERENCES changes ON DELETE CASCADE, path BLOB, PRIMARY KEY (change, path)) WITHOUT ROWID;
        CREATE TABLE old_bytes (change INTEGER REFERENCES changes ON DELETE CASCADE, part INTEGER, bytes BLOB, PRIMARY KEY (change, part)) WITHOUT ROWID;";
/// Gives each project its own bounds. `project` is the root that a change was made under, and `total` now counts only
/// that project's changes. `lifetime` is how many seconds the project keeps a change. The changes of version 1 count
/// as one project with an empty name. From this version on, the step of a deletion also has `metadata`.
const VERSION_2: &str = "
        ALTER TABLE changes ADD COLUMN project BLOB NOT NULL DEFAULT X'';
        ALTER TABLE changes ADD COLUMN lifetime INTEGER;
        CREATE INDEX changes_by_project ON changes (project);
        CREATE INDEX changes_by_expiry ON changes (at + lifetime);";
const SECONDS_PER_DAY: i64 = 86_400;
/// A change of version 1 may be any project's, so one project's shorter `history_days` must not apply to it.
const SHORTEST_MIGRATED_LIFETIME: i64 = 30 * SECONDS_PER_DAY;
/// Old bytes are stored in parts of this size. SQLite cannot hold a value of a gigabyte, and copies each value.
const PART: usize = 8 << 20;
/// About what a change takes besides its content.
const OVERHEAD: usize = 200;

#[derive(Debug)]
pub(crate) struct Store {
    database: Database,
    state: StateDir,
}

/// Who makes a change, and with what.
pub(crate) struct Author<'a> {
    pub(crate) agent: &'a str,
    /// Tells apart agents of the same name in different processes.
    pub(crate) owner: &'a str,
    pub(crate) tool: &'a str,
    /// The workspace's roots. The change counts against the history limits of the root that holds its files.
    pub(crate) roots: &'a [PathBuf],
    /// The ids of the changes that it takes back.
    pub(crate) reverts: &'a [i64],
}

/// The names that a change touched.
pub(super) struct Footprint {
    pub(super) id: i64,
    pub(super) paths: Vec<PathBuf>,
    pub(super) moves: Moves,
}

/// The old and the new name of each thing that was moved, in order.
pub(crate) type Moves = Vec<(PathBuf, PathBuf)>;

/// A change, without its content.
#[derive(Debug)]
pub(crate) struct Row {
    pub(crate) id: i64,
    pub(crate) at: i64,
    pub(crate) agent: String,
    pub(crate) tool: String,
    /// False if its process died before confirming it. Only the files can then tell whether it was saved.
    pub(crate) is_saved: bool,
    pub(crate) is_undone: bool,
    /// Whether names outside the caller's roots have been left out of `paths`.
    pub(crate) is_partial: bool,
    /// The names that it touched, in the order of their bytes.
    pub(crate) paths: Vec<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Filter<'a> {
    pub(crate) owner: Option<&'a str>,
    /// Only changes of this file, or of `link`.
    pub(crate) path: Option<&'a Path>,
    pub(crate) link: Option<&'a Path>,
    pub(crate) first_id: i64,
    pub(crate) last_id: Option<i64>,
    /// Leaves out the changes that were undone, and the undos themselves.
    pub(crate) only_undoable: bool,
    /// Includes changes to files that a rule hides. An undo must be refused for such a change, and not skip it.
    pub(crate) with_hidden: bool,
    /// Includes changes that also touched names outside the roots. A person must see those, and an agent must not.
    pub(crate) with_partial: bool,
}

impl Row {
    pub(crate) fn touches(&self, path: &Path) -> bool {
        self.paths.binary_search_by_key(&path_bytes(path), |own| path_bytes(own)).is_ok()
    }
}

impl Store {
    pub(crate) fn new(state: &StateDir) -> Self {
        Self { database: Database::new(&FORMAT), state: state.clone() }
    }

    /// Adds a change that is about to be saved, and drops the oldest as the bounds require.
    ///
    /// A damaged history is set aside and a new one begun, with a line in `warnings`.
    pub(crate) fn begin(
        &self,
        settings: &Settings,
        author: &Author<'_>,
        record: &Record,
        warnings: &mut Vec<String>,
    ) -> Result<i64, Refusal> {
        let add = || {
            self.database.write(&self.state, |transaction| add_change(transaction, settings, author, record))
        };
        match add() {
            Err(Failure::Damaged(_, file)) => {
                let kept = self.database.set_aside(&self.state, file)?;
                warnings.push(format!(
                    "history was damaged and has been started anew, so earlier changes cannot be undone. The old file is {}.",
                    display_path(&kept)
                ));
                Ok(add()?)
            }
            added => Ok(added?),
        }
    }

    /// Notes that a change was saved, so that those which it reverts now count as undone.
    pub(crate) fn confirm(&self, id: i64) -> Result<(), Refusal> {
        self.write(|transaction| {
            transaction.prepare_cached("UPDATE changes SET is_saved = 1 WHERE id = ?1")?.execute([id])?;
            mark_undone(transaction, taken_back_by(transaction, id)?)
        })
    }

    /// The changes that this one takes back, if it was saved.
    pub(crate) fn reverted_by(&self, id: i64) -> Result<BTreeSet<i64>, Refusal> {
        self.read(|transaction| taken_back_by(transaction, id))
    }

    /// Removes a change that had no effect, as if it had never been made.
    pub(crate) fn retract(&self, id: i64) -> Result<(), Refusal> {
        self.write(|transaction| {
            transaction.execute("DELETE FROM changes WHERE id = ?1", [id])?;
            mark_undone(transaction, taken_back_by(transaction, id)?)
        })
    }

    /// Removes these changes, and every trace of them and of those that were dropped earlier.
    pub(crate) fn erase(&self, ids: &BTreeSet<i64>) -> Result<(), Refusal> {
        self.database.erase(&self.state, |transaction| {
            for id in ids {
                transaction.prepare_cached("DELETE FROM changes WHERE id = ?1")?.execute([id])?;
            }
            // What was erased must no longer count against `history_bytes`.
            transaction.execute_batch(
                "UPDATE changes SET total = sums.total
                 FROM (SELECT id, sum(size) OVER (PARTITION BY project ORDER BY id) AS total FROM changes) AS sums
                 WHERE changes.id = sums.id AND changes.total != sums.total",
            )
        })
    }

    /// The footprint of every change of every project, the earliest first. A damaged history has none.
    pub(super) fn footprints(&self) -> Result<Vec<Footprint>, Refusal> {
        if !self.database.exists(&self.state) {
            return Ok(Vec::new());
        }
        let found = self.database.read(&self.state, |transaction| {
            let footprint = |id| {
                let paths = paths_of(transaction, id)?;
                Ok(Footprint { id, moves: moves_of(transaction, id, &paths)?, paths })
            };
            let mut ids = transaction.prepare("SELECT id FROM changes ORDER BY id")?;
            ids.query_map([], |row| footprint(row.get(0)?))?.collect()
        });
        match found {
            Err(Failure::Damaged(..)) => Ok(Vec::new()),
            found => Ok(found?),
        }
    }

    /// What each of these changes moved.
    pub(crate) fn moves(&self, rows: &[Row]) -> Result<Vec<Moves>, Refusal> {
        self.read(|transaction| rows.iter().map(|row| moves_of(transaction, row.id, &row.paths)).collect())
    }

    /// The steps of each change that does more than change the content of files. Any other change gets none, which
    /// saves parsing it.
    pub(super) fn unusual_steps(&self, rows: &[Row]) -> Result<Vec<Vec<Done>>, Refusal> {
        self.read(|transaction| {
            let mut query = transaction.prepare_cached(
                r#"SELECT steps FROM changes WHERE id = ?1 AND (instr(steps, '"moved":') OR instr(steps, '"directory":')
                   OR instr(steps, '"link":') OR instr(steps, '"new_mode":'))"#,
            )?;
            let mut all: Vec<Vec<Done>> = Vec::new();
            for row in rows {
                let steps: Option<String> = query.query_row([row.id], |found| found.get(0)).optional()?;
                all.push(steps.and_then(|steps| serde_json::from_str(&steps).ok()).unwrap_or_default());
            }
            Ok(all)
        })
    }

    /// How many changes there are, under any root. It does not create the database.
    pub(crate) fn count(&self) -> Result<u64, Refusal> {
        if !self.database.exists(&self.state) {
            return Ok(0);
        }
        let count: i64 = self.read(|transaction| {
            transaction.query_row("SELECT count(*) FROM changes", [], |row| row.get(0))
        })?;
        Ok(count.unsigned_abs())
    }

    /// Lists changes, the latest first. It counts only those whose paths `is_wanted` accepts.
    pub(crate) fn list(
        &self,
        filter: &Filter<'_>,
        most: usize,
        is_wanted: impl Fn(&[PathBuf]) -> bool,
    ) -> Result<Vec<Row>, Refusal> {
        self.read(|transaction| {
            let mut changes = transaction.prepare_cached(
                "SELECT id, at, agent, tool, is_saved, is_undone FROM changes
                 WHERE id BETWEEN ?1 AND ?2 AND (?3 IS NULL OR owner = ?3) AND NOT (?4 AND (is_undone OR tool = 'undo'))
                 AND (?5 IS NULL OR EXISTS (SELECT 1 FROM paths WHERE change = id AND path IN (?5, ?6))) ORDER BY id DESC",
            )?;
            let bounds = params![filter.first_id, filter.last_id.unwrap_or(i64::MAX), filter.owner, filter.only_undoable, filter.path.map(path_bytes), filter.link.map(path_bytes)];
            let rows = changes.query_map(bounds, |row| {
                let (id, at, agent, tool, is_saved, is_undone) = row.try_into()?;
                let paths = paths_of(transaction, id)?;
                Ok(Row { id, at, agent, tool, is_saved, is_undone, is_partial: false, paths })
            })?;
            rows.filter(|row| row.as_ref().map_or(true, |row| is_wanted(&row.paths))).take(most).collect()
        })
    }

    /// A change with all that is needed to take it back.
    pub(crate) fn load(&self, id: i64) -> Result<Record, Refusal> {
        let record = self.read(|transaction| {
            let Some(steps) = steps_of(transaction, id)? else { return Ok(None) };
            let mut record = Record { steps, old_bytes: Vec::new() };
            let mut parts =
                transaction.prepare_cached("SELECT bytes FROM old_bytes WHERE change = ?1 ORDER BY part")?;
            for part in parts.query_map([id], |row| row.get::<_, Vec<u8>>(0))? {
                record.old_bytes.append(&mut part?);
            }
            Ok(Some(record))
        })?;
        // It may have expired since it was listed.
        record.ok_or_else(|| Problem::NoSuchChange { id: id.unsigned_abs() }.into())
    }

    /// What a change did to each file. Unlike [`Store::load`], it reads no old bytes.
    pub(crate) fn files(&self, id: i64) -> Result<Vec<ChangedFile>, Refusal> {
        let steps = self.read(|transaction| steps_of(transaction, id))?;
        Ok(steps.ok_or(Problem::NoSuchChange { id: id.unsigned_abs() })?.iter().map(Done::to_file).collect())
    }

    fn read<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Refusal> {
        Ok(self.database.read(&self.state, work)?)
    }

    fn write<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, Refusal> {
        Ok(self.database.write(&self.state, work)?)
    }
}

fn add_change(
    transaction: &Connection,
    settings: &Settings,
    author: &Author<'_>,
    record: &Record,
) -> rusqlite::Result<i64> {
    let steps = serde_json::to_string(&record.steps)
        .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
    let size = (steps.len() + record.old_bytes.len() + OVERHEAD) as i64;
    let root = author.roots.iter().find(|root| record.paths().any(|path| path.starts_with(root)));
    let project = root.map_or(&[][..], |root| path_bytes(root));
    let lifetime = settings.history_days.saturating_mul(SECONDS_PER_DAY);

    // `RETURNING` is avoided, since SQLite sets up a temporary table for it each time.
    let (total_before, lifetime_before): (i64, Option<i64>) = transaction
        .prepare_cached("SELECT total, lifetime FROM changes WHERE project = ?1 ORDER BY id DESC LIMIT 1")?
        .query_row([project], |row| row.try_into())
        .optional()?
        .unwrap_or_default();
    if lifetime_before != Some(lifetime) {
        transaction
            .execute("UPDATE changes SET lifetime = ?2 WHERE project = ?1", params![project, lifetime])?;
        let migrated = lifetime.max(SHORTEST_MIGRATED_LIFETIME);
        transaction.execute("UPDATE changes SET lifetime = ?1 WHERE at + lifetime IS NULL", [migrated])?;
    }
    let total = total_before + size;
    let id = transaction
        .prepare_cached(
            "INSERT INTO changes (at, agent, owner, tool, total, size, steps, project, lifetime)
             VALUES (unixepoch(), ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
        )?
        .insert(params![author.agent, author.owner, author.tool, total, size, steps, project, lifetime])?;
    for path in record.paths() {
        transaction
            .prepare_cached("INSERT OR IGNORE INTO paths VALUES (?1, ?2)")?
            .execute(params![id, path_bytes(path)])?;
    }
    for earlier in author.reverts {
        transaction
            .prepare_cached("INSERT OR IGNORE INTO undoings SELECT id, ?2 FROM changes WHERE id = ?1")?
            .execute([earlier, &id])?;
    }
    for (bytes, part) in record.old_bytes.chunks(PART).zip(0..) {
        transaction
            .prepare_cached("INSERT INTO old_bytes VALUES (?1, ?2, ?3)")?
            .execute(params![id, part, bytes])?;
    }

    // Changes of every project expire here, or those of a project that is no longer used would stay for good.
    transaction.prepare_cached("DELETE FROM changes WHERE at + lifetime < unixepoch()")?.execute([])?;
    if total > settings.history_bytes {
        // The scan stops at the first change that may stay, which is nearly always the oldest.
        let mut prune = transaction.prepare_cached(
            "DELETE FROM changes WHERE project = ?1 AND id < (SELECT id FROM changes
             WHERE project = ?1 AND (id = ?2 OR total - size >= ?3) ORDER BY id LIMIT 1)",
        )?;
        prune.execute(params![project, id, total - settings.history_bytes])?;
    }
    Ok(id)
}

fn steps_of(transaction: &Connection, id: i64) -> rusqlite::Result<Option<Vec<Done>>> {
    let steps: Option<String> = transaction
        .query_row("SELECT steps FROM changes WHERE id = ?1", [id], |row| row.get(0))
        .optional()?;
    let damaged = |error: serde_json::Error| {
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error.into())
    };
    steps.map(|steps| serde_json::from_str(&steps).map_err(damaged)).transpose()
}

fn paths_of(transaction: &Connection, id: i64) -> rusqlite::Result<Vec<PathBuf>> {
    transaction
        .prepare_cached("SELECT path FROM paths WHERE change = ?1 ORDER BY path")?
        .query_map([id], |row| row.get(0).map(path_from_bytes))?
        .collect()
}

/// Steps that cannot be parsed count as having no moves, so that their change can still be listed and erased.
fn moves_of(transaction: &Connection, id: i64, paths: &[PathBuf]) -> rusqlite::Result<Moves> {
    if paths.len() < 2 {
        return Ok(Vec::new());
    }
    let steps: Option<String> = transaction
        .prepare_cached(r#"SELECT steps FROM changes WHERE id = ?1 AND instr(steps, '"moved":')"#)?
        .query_row([id], |row| row.get(0))
        .optional()?;
    let steps: Vec<Done> = steps.and_then(|steps| serde_json::from_str(&steps).ok()).unwrap_or_default();
    Ok(steps.iter().filter_map(|done| Some((done.source()?.into(), done.path.clone()))).collect())
}

/// Recomputes `is_undone` for these changes, the latest first. When the flag of an undo flips, the changes that it took
/// back are recomputed too.
fn mark_undone(transaction: &Connection, mut in_doubt: BTreeSet<i64>) -> rusqlite::Result<()> {
    while let Some(id) = in_doubt.pop_last() {
        let mut turn = transaction.prepare_cached(
            "UPDATE changes SET is_undone = NOT is_undone WHERE id = ?1 AND is_undone != EXISTS
             (SELECT 1 FROM undoings JOIN changes AS later ON later.id = undone_by WHERE change = ?1 AND later.is_saved AND NOT later.is_undone)",
        )?;
        if turn.execute([id])? > 0 {
            in_doubt.append(&mut taken_back_by(transaction, id)?);
        }
    }
    Ok(())
}

fn taken_back_by(transaction: &Connection, id: i64) -> rusqlite::Result<BTreeSet<i64>> {
    transaction
        .prepare_cached("SELECT change FROM undoings WHERE undone_by = ?1")?
        .query_map([id], |row| row.get(0))?
        .collect()
}

fn unusable(path: &Path, error: &rusqlite::Error) -> Refusal {
    Problem::HistoryUnusable { path, cause: error.to_string() }.into()
}
