//! Ledgers that last from one process to the next, in SQLite.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::{Deserialize, Serialize};
use surefile_text::Encoding;

use super::{Bounds, Entry, Landmarks, Mark, OwnEdits, PastRead, Store, ancestors, or_logged};
use crate::base::fingerprint::Fingerprint;
use crate::base::refusal::{Problem, Refusal};
use crate::store::database::{Database, Failure, Format, path_bytes, path_from_bytes};
use crate::store::state::StateDir;

const FORMAT: Format = Format {
    name: "ledger",
    page_size: 4096,
    unusable,
    migrations: &["
        CREATE TABLE agents (name TEXT PRIMARY KEY, used_at INTEGER NOT NULL);
        CREATE TABLE files (
            id INTEGER PRIMARY KEY,
            agent TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
            path BLOB NOT NULL,
            turn INTEGER NOT NULL,
            record TEXT NOT NULL,
            UNIQUE (agent, path)
        );
        CREATE TABLE marks (agent TEXT REFERENCES agents ON DELETE CASCADE, mark INTEGER, path BLOB, PRIMARY KEY (agent, mark, path));
        CREATE INDEX files_by_turn ON files (agent, turn);
        CREATE TABLE contents (file INTEGER PRIMARY KEY REFERENCES files ON DELETE CASCADE, bytes BLOB NOT NULL);"],
};
const ENTRIES: &str =
    "SELECT record, bytes, path FROM files LEFT JOIN contents ON file = id WHERE agent = ?1";
const IDLE_SECONDS: i64 = 30 * 86_400;

#[derive(Debug)]
pub(super) struct Stored {
    database: Database,
    state: StateDir,
    bounds: Bounds,
}

/// An entry without its content, as JSON.
#[derive(Serialize, Deserialize)]
struct Record {
    fingerprint: Fingerprint,
    encoding: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_encoding_named: bool,
    seen: Vec<Range<u64>>,
    own_edits: OwnEdits,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    needs_read: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    landmarks: Option<Landmarks>,
    reads: Vec<PastRead>,
}

/// Erases the covered files' text from every agent's stored ledger. What the agents were shown still counts as seen.
pub(crate) fn erase_text(state: &StateDir, is_covered: &dyn Fn(&Path) -> bool) -> Result<(), Refusal> {
    Database::new(&FORMAT).erase(state, |transaction| {
        let files: Vec<(i64, Vec<u8>)> = transaction
            .prepare("SELECT id, path FROM files")?
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        for (id, path) in files {
            if is_covered(&path_from_bytes(path)) {
                forget_text(transaction, id)?;
            }
        }
        Ok(())
    })
}

impl Stored {
    /// With `bounds.bytes` of 0, it keeps no text of any kind.
    pub(super) fn open(state: &StateDir, bounds: Bounds) -> Self {
        Self { database: Database::new(&FORMAT), state: state.clone(), bounds }
    }

    /// A damaged ledger is set aside and a new one begun. That only makes agents read their files again.
    fn with<T>(
        &self,
        agent: &str,
        mut work: impl FnMut(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Refusal> {
        let mut enrolled = |transaction: &Connection| {
            register(transaction, agent, self.keeps_text())?;
            work(transaction)
        };
        match self.database.write(&self.state, &mut enrolled) {
            Err(Failure::Damaged(_, file)) => {
                self.database.set_aside(&self.state, file)?;
                Ok(self.database.write(&self.state, enrolled)?)
            }
            written => Ok(written?),
        }
    }

    fn keeps_text(&self) -> bool {
        self.bounds.bytes > 0
    }

    fn shrink(&self, transaction: &Connection, agent: &str) -> rusqlite::Result<()> {
        let bound = |bound: usize| i64::try_from(bound).unwrap_or(i64::MAX);
        transaction.execute(
            "DELETE FROM files WHERE id IN (SELECT id FROM files WHERE agent = ?1 ORDER BY turn DESC LIMIT -1 OFFSET ?2)",
            params![agent, bound(self.bounds.files)],
        )?;
        transaction.execute(
            "DELETE FROM contents WHERE file IN (SELECT id FROM (
                SELECT id, sum(length(bytes)) OVER (ORDER BY turn DESC) AS total
                FROM files JOIN contents ON file = id WHERE agent = ?1) WHERE total > ?2)",
            params![agent, bound(self.bounds.bytes)],
        )?;
        Ok(())
    }
}

impl Store for Stored {
    fn update(
        &self,
        agent: &str,
        path: &Path,
        change: &mut dyn FnMut(Option<Entry>) -> Option<Entry>,
    ) -> Result<(), Refusal> {
        self.with(agent, |transaction| {
            let before = get(transaction, agent, path)?;
            let stored_content =
                before.as_ref().filter(|entry| entry.content.is_some()).map(|entry| entry.fingerprint);
            let Some(mut entry) = change(before) else {
                let key = params![agent, path_bytes(path)];
                return transaction
                    .execute("DELETE FROM files WHERE agent = ?1 AND path = ?2", key)
                    .map(drop);
            };
            if !self.keeps_text() {
                entry.content = None;
                entry.own_edits.forget_text();
            }
            let id: i64 = transaction.query_row(
                "INSERT INTO files (agent, path, turn, record)
                 VALUES (?1, ?2, (SELECT coalesce(max(turn), 0) + 1 FROM files WHERE agent = ?1), ?3)
                 ON CONFLICT DO UPDATE SET turn = excluded.turn, record = excluded.record RETURNING id",
                params![agent, path_bytes(path), record_of(&entry)?],
                |row| row.get(0),
            )?;
            if stored_content == Some(entry.fingerprint) && self.keeps_text() {
                return Ok(());
            }
            transaction.execute("DELETE FROM contents WHERE file = ?1", [id])?;
            if let Some(content) = entry.content.filter(|content| content.len() <= self.bounds.bytes) {
                transaction
                    .execute("INSERT INTO contents VALUES (?1, ?2)", params![id, content.as_slice()])?;
            }
            self.shrink(transaction, agent)
        })
    }

    fn get(&self, agent: &str, path: &Path) -> Result<Option<Entry>, Refusal> {
        self.with(agent, |transaction| get(transaction, agent, path))
    }

    fn entries(&self, agent: &str) -> Result<Vec<(PathBuf, Entry)>, Refusal> {
        self.with(agent, |transaction| {
            let mut query = transaction.prepare(&format!("{ENTRIES} ORDER BY turn"))?;
            query.query_map([agent], |row| Ok((path_from_bytes(row.get(2)?), entry_of(row)?)))?.collect()
        })
    }

    fn clear(&self, agent: &str) -> Result<(), Refusal> {
        self.with(agent, |transaction| {
            transaction.execute("DELETE FROM marks WHERE agent = ?1", [agent])?;
            transaction.execute("DELETE FROM files WHERE agent = ?1", [agent]).map(drop)
        })
    }

    fn forget_reads(&self, agent: &str) -> Result<(), Refusal> {
        self.with(agent, |transaction| forget_reads(transaction, agent))
    }

    fn has_mark(&self, agent: &str, mark: Mark, path: &Path) -> bool {
        let query = "SELECT 1 FROM marks WHERE agent = ?1 AND mark = ?2 AND path = ?3";
        let found = self.with(agent, |transaction| {
            transaction.prepare(query)?.exists(params![agent, mark as u8, path_bytes(path)])
        });
        or_logged(found, path)
    }

    fn set_mark(&self, agent: &str, mark: Mark, path: &Path) {
        let insert = "INSERT OR IGNORE INTO marks VALUES (?1, ?2, ?3)";
        let result = self.with(agent, |transaction| {
            transaction.execute(insert, params![agent, mark as u8, path_bytes(path)])
        });
        or_logged(result, path);
    }

    fn remove_mark(&self, agent: &str, mark: Mark, path: &Path) {
        let delete = "DELETE FROM marks WHERE agent = ?1 AND mark = ?2 AND path = ?3";
        let result = self.with(agent, |transaction| {
            transaction.execute(delete, params![agent, mark as u8, path_bytes(path)])
        });
        or_logged(result, path);
    }

    fn register(&self, agent: &str) {
        // Every later call tries this again, and reports a failure.
        or_logged(self.with(agent, |_| Ok(())), Path::new(""));
    }
}

fn register(transaction: &Connection, agent: &str, inherits_text: bool) -> rusqlite::Result<()> {
    let touch =
        |name: &str| transaction.execute("UPDATE agents SET used_at = unixepoch() WHERE name = ?1", [name]);
    if touch(agent)? > 0 {
        return Ok(());
    }
    transaction.execute("DELETE FROM agents WHERE used_at < unixepoch() - ?1", [IDLE_SECONDS])?;
    transaction.execute("INSERT INTO agents VALUES (?1, unixepoch())", [agent])?;
    for parent in ancestors(agent) {
        if touch(parent)? > 0 {
            let names = [agent, parent];
            if inherits_text {
                transaction.execute(
                    "INSERT INTO files SELECT NULL, ?1, path, turn, record FROM files WHERE agent = ?2",
                    names,
                )?;
                transaction.execute(
                    "INSERT INTO contents SELECT child.id, bytes FROM files AS child
                     JOIN files AS parent ON parent.agent = ?2 AND parent.path = child.path
                     JOIN contents ON file = parent.id WHERE child.agent = ?1",
                    names,
                )?;
            } else {
                inherit_without_text(transaction, agent, parent)?;
            }
            return forget_reads(transaction, agent);
        }
    }
    Ok(())
}

fn inherit_without_text(transaction: &Connection, agent: &str, parent: &str) -> rusqlite::Result<()> {
    let files: Vec<(i64, String)> = transaction
        .prepare("SELECT id, record FROM files WHERE agent = ?1")?
        .query_map([parent], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    let mut insert =
        transaction.prepare("INSERT INTO files SELECT NULL, ?1, path, turn, ?2 FROM files WHERE id = ?3")?;
    for (id, record) in files {
        if let Some(record) = without_text(&record) {
            insert.execute(params![agent, record, id])?;
        }
    }
    Ok(())
}

fn forget_text(transaction: &Connection, file: i64) -> rusqlite::Result<()> {
    let record: String =
        transaction.query_row("SELECT record FROM files WHERE id = ?1", [file], |row| row.get(0))?;
    transaction.execute("DELETE FROM contents WHERE file = ?1", [file])?;
    match without_text(&record) {
        Some(record) => {
            transaction.execute("UPDATE files SET record = ?1 WHERE id = ?2", params![record, file])?
        }
        None => transaction.execute("DELETE FROM files WHERE id = ?1", [file])?,
    };
    Ok(())
}

/// A record without the text that the latest changes replaced. `None` if it cannot be parsed.
fn without_text(record: &str) -> Option<String> {
    let mut record: Record = serde_json::from_str(record).ok()?;
    record.own_edits.forget_text();
    serde_json::to_string(&record).ok()
}

fn forget_reads(transaction: &Connection, agent: &str) -> rusqlite::Result<()> {
    transaction.execute(
        "DELETE FROM marks WHERE agent = ?1 AND mark = ?2",
        params![agent, Mark::KnowsSkill as u8],
    )?;
    transaction
        .execute(
            "UPDATE files SET record = json_set(record, '$.reads', json('[]')) WHERE agent = ?1",
            [agent],
        )
        .map(drop)
}

fn get(transaction: &Connection, agent: &str, path: &Path) -> rusqlite::Result<Option<Entry>> {
    transaction
        .query_row(&format!("{ENTRIES} AND path = ?2"), params![agent, path_bytes(path)], entry_of)
        .optional()
}

fn entry_of(row: &Row<'_>) -> rusqlite::Result<Entry> {
    let damaged = |error| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error);
    let record: Record =
        serde_json::from_str(&row.get::<_, String>(0)?).map_err(|error| damaged(error.into()))?;
    Ok(Entry {
        fingerprint: record.fingerprint,
        encoding: Encoding::for_label(&record.encoding)
            .ok_or_else(|| damaged("an unknown encoding".into()))?
            .0,
        content: row.get::<_, Option<Vec<u8>>>(1)?.map(Arc::new),
        seen: record.seen.into_iter().collect(),
        is_encoding_named: record.is_encoding_named,
        own_edits: record.own_edits,
        needs_read: record.needs_read,
        landmarks: record.landmarks.map(Arc::new),
        reads: record.reads,
    })
}

fn record_of(entry: &Entry) -> rusqlite::Result<String> {
    let record = Record {
        fingerprint: entry.fingerprint,
        encoding: entry.encoding.name().into(),
        seen: entry.seen.ranges().to_vec(),
        is_encoding_named: entry.is_encoding_named,
        own_edits: entry.own_edits.clone(),
        needs_read: entry.needs_read,
        landmarks: entry.landmarks.as_deref().cloned(),
        reads: entry.reads.clone(),
    };
    serde_json::to_string(&record).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn unusable(path: &Path, error: &rusqlite::Error) -> Refusal {
    Problem::LedgerUnusable { path, cause: error.to_string() }.into()
}
