//! A versioned SQLite database in the state directory, which several processes share.
//!
//! A user may delete its file at any time. Each transaction therefore checks that the open connection is still to the
//! file of that name, and opens or creates that file if not.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::base::lock_ignoring_poison;
use crate::base::refusal::{Problem, Refusal};
pub(crate) use crate::disk::path_from_bytes;
use crate::disk::{self, Dir, File, Visibility};
use crate::store::state::StateDir;

const DIR: &str = "data";
/// Long enough to wait for another process that is rewriting a large database to erase something.
const LOCK_TIMEOUT: Duration = Duration::from_secs(60);
const RETRY_PAUSE: Duration = Duration::from_millis(5);
/// What SQLite appends to a database's name for its other files.
const COMPANIONS: [&str; 3] = ["-wal", "-shm", "-journal"];

#[derive(Debug)]
pub(crate) struct Format {
    /// The file's name without `.sqlite3`.
    pub(crate) name: &'static str,
    /// The SQL that makes version 1, then the SQL that leads to each later version. `user_version` says how many ran.
    pub(crate) migrations: &'static [&'static str],
    /// The page size of a new database. A commit writes whole pages, so small rows need small pages.
    pub(crate) page_size: u32,
    /// Turns an error from SQLite into a refusal.
    pub(crate) unusable: fn(&Path, &rusqlite::Error) -> Refusal,
}

/// A database. Its connection is opened at the first use, and again after any failure.
#[derive(Debug)]
pub(crate) struct Database {
    format: &'static Format,
    open: Mutex<Option<Open>>,
}

pub(crate) enum Failure {
    /// The file with this id is corrupt, or is no database.
    Damaged(Refusal, FileId),
    Other(Refusal),
}

type FileId = Option<(u64, u64)>;

#[derive(Debug)]
struct Open {
    path: PathBuf,
    id: FileId,
    connection: Connection,
}

impl Database {
    pub(crate) fn new(format: &'static Format) -> Self {
        Self { format, open: Mutex::default() }
    }

    pub(crate) fn exists(&self, state: &StateDir) -> bool {
        state.path().is_some_and(|state| disk::file_id(&state.join(DIR).join(self.file_name(""))).is_some())
    }

    pub(crate) fn read<T>(
        &self,
        state: &StateDir,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        self.with(state, |connection| transaction(connection, "BEGIN DEFERRED", work))
    }

    pub(crate) fn write<T>(
        &self,
        state: &StateDir,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        self.with(state, |connection| transaction(connection, "BEGIN IMMEDIATE", work))
    }

    /// Like [`Database::write`], but leaves no trace of deleted data in any of the database's files.
    ///
    /// A damaged database is deleted whole, since nobody knows what it holds. Any that was set aside is deleted too.
    pub(crate) fn erase(
        &self,
        state: &StateDir,
        delete: impl FnOnce(&Connection) -> rusqlite::Result<()>,
    ) -> Result<(), Refusal> {
        let Some(dir) = state.existing_subdir(DIR) else { return Ok(()) };
        if self.exists(state) {
            match self.write(state, delete).and_then(|()| self.with(state, rewrite)) {
                Err(Failure::Damaged(_, id)) => drop(self.set_aside(state, id)?),
                other => other?,
            }
        }
        let remove_all = || {
            let _lock = lock(&dir)?;
            // These remain if the user has deleted only the database itself.
            if !self.exists(state) {
                self.remove_companions(&dir)?;
            }
            dir.remove(&self.damaged_name(""))?;
            COMPANIONS.iter().try_for_each(|suffix| dir.remove(&self.damaged_name(suffix)))
        };
        remove_all().map_err(|error| state.unusable(error))
    }

    /// Renames a damaged database, so that the next transaction starts a new one. Returns its new path.
    pub(crate) fn set_aside(&self, state: &StateDir, damaged: FileId) -> Result<PathBuf, Refusal> {
        tracing::warn!(name = self.format.name, "setting a damaged database aside");
        let dir = state.subdir(DIR)?;
        let rename_all = || {
            let _lock = lock(&dir)?;
            // Another process may have replaced it already.
            if disk::file_id(&dir.path().join(self.file_name(""))) != damaged {
                return Ok(());
            }
            for suffix in [""].into_iter().chain(COMPANIONS) {
                dir.remove(&self.damaged_name(suffix))?;
                disk::if_exists(dir.rename(&self.file_name(suffix), &self.damaged_name(suffix)))?;
            }
            Ok(())
        };
        rename_all().map_err(|error| state.unusable(error))?;
        Ok(dir.path().join(self.damaged_name("")))
    }

    fn with<T>(
        &self,
        state: &StateDir,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, Failure> {
        let mut slot = lock_ignoring_poison(&self.open);
        let open = match slot.take() {
            Some(open) if disk::file_id_unless_empty(&open.path) == open.id => open,
            // The file was emptied. This connection could go on with its log, but no other process could open it.
            Some(open) if disk::file_id(&open.path) == open.id => {
                let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
                return Err(self.failure(&open.path, open.id, &rusqlite::Error::SqliteFailure(code, None)));
            }
            outdated => {
                drop(outdated);
                self.open(state)?
            }
        };
        // After a failure the connection is dropped, which rolls its transaction back.
        let result = work(&open.connection).map_err(|error| self.failure(&open.path, open.id, &error))?;
        *slot = Some(open);
        Ok(result)
    }

    fn open(&self, state: &StateDir) -> Result<Open, Failure> {
        let dir = state.subdir(DIR)?;
        self.create_if_missing(&dir).map_err(|error| state.unusable(error))?;
        let path = dir.path().join(self.file_name(""));
        let id = disk::file_id(&path);
        let known = self.format.version();
        match retry_while_busy(|| connect(&path, self.format, dir.is_on_network())) {
            Ok((connection, found)) if found == known => Ok(Open { path, id, connection }),
            Ok((_, found)) => Err(Failure::Other(Problem::NewerFormat { path: &path, found, known }.into())),
            Err(error) => Err(self.failure(&path, id, &error)),
        }
    }

    /// Creates the file itself, to make it private. SQLite gives its other files the same mode. An existing file is not
    /// opened, because closing any handle to it would drop the locks that this process's connections hold.
    fn create_if_missing(&self, dir: &Dir) -> io::Result<()> {
        let name = self.file_name("");
        if dir.status(&name)?.is_some() {
            return Ok(());
        }
        let _lock = lock(dir)?;
        if dir.status(&name)?.is_some() {
            return Ok(());
        }
        // If another process still has a deleted database open, SQLite would mistake its `-shm` file for the new one's.
        self.remove_companions(dir)?;
        match dir.create(&name, Visibility::Private) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
            _ => Ok(()),
        }
    }

    fn remove_companions(&self, dir: &Dir) -> io::Result<()> {
        COMPANIONS.iter().try_for_each(|suffix| dir.remove(&self.file_name(suffix)))
    }

    fn failure(&self, path: &Path, id: FileId, error: &rusqlite::Error) -> Failure {
        let refusal = (self.format.unusable)(path, error);
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Failure::Damaged(refusal, id),
            // SQLite has no code of its own for this kind of damage to the header.
            _ if error.to_string().starts_with("unsupported file format") => Failure::Damaged(refusal, id),
            _ => Failure::Other(refusal),
        }
    }

    fn file_name(&self, suffix: &str) -> OsString {
        format!("{}.sqlite3{suffix}", self.format.name).into()
    }

    fn damaged_name(&self, suffix: &str) -> OsString {
        format!("{}.damaged.sqlite3{suffix}", self.format.name).into()
    }
}

impl Format {
    fn version(&self) -> u32 {
        self.migrations.len() as u32
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Other(refusal)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Damaged(refusal, _) | Failure::Other(refusal) => refusal,
        }
    }
}

pub(crate) fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

/// `rusqlite`'s own transactions would parse `BEGIN` and `COMMIT` each time.
fn transaction<T>(
    connection: &Connection,
    begin: &str,
    work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    connection.prepare_cached(begin)?.execute([])?;
    let result = work(connection)?;
    connection.prepare_cached("COMMIT")?.execute([])?;
    Ok(result)
}

/// Opens the database and brings it up to date. Also returns its version, which may be a newer one.
fn connect(path: &Path, format: &Format, is_on_network: bool) -> rusqlite::Result<(Connection, u32)> {
    if is_on_network {
        // If this fails, another process is using the write-ahead log, which shows that the log works on this share.
        if let Err(error) = leave_wal_mode(path, format) {
            tracing::debug!(?path, %error, "keeping the write-ahead log on a network file system");
        }
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    // Without the limit, the log would stay as large as the largest file that was ever deleted.
    connection.execute_batch(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608",
    )?;
    let mut found = version(&connection)?;
    if found == 0 {
        connection.pragma_update(None, "page_size", format.page_size)?;
        connection.execute_batch("PRAGMA auto_vacuum = FULL")?;
        // The write-ahead log needs memory that all users of the database share, which two machines cannot have.
        if !is_on_network {
            connection.execute_batch("PRAGMA journal_mode = WAL")?;
        }
    }
    if found < format.version() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        found = version(&transaction)?;
        for migration in format.migrations.iter().skip(found as usize) {
            transaction.execute_batch(migration)?;
            found += 1;
            transaction.pragma_update(None, "user_version", found)?;
        }
        transaction.commit()?;
    }
    Ok((connection, found))
}

/// Turns the write-ahead log off in a database that was made on a local disk, such as that of the file server.
fn leave_wal_mode(path: &Path, format: &Format) -> rusqlite::Result<()> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::ZERO)?;
    // With an exclusive lock, SQLite can read the log without shared memory.
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE")?;
    if version(&connection)? <= format.version() {
        connection.execute_batch("PRAGMA journal_mode = DELETE")?;
    }
    Ok(())
}

fn version(connection: &Connection) -> rusqlite::Result<u32> {
    connection.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// Writes the database afresh from its live rows, and empties its log.
///
/// `secure_delete` would not do: it misses what was deleted before, and copies that were left when pages were split.
fn rewrite(connection: &Connection) -> rusqlite::Result<()> {
    connection.execute_batch("VACUUM")?;
    retry_while_busy(|| {
        let is_busy: bool = connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_busy {
            let cause = "another program is reading it, so its log still holds the old text";
            let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY);
            return Err(rusqlite::Error::SqliteFailure(code, Some(cause.into())));
        }
        Ok(())
    })
}

/// A checkpoint, and the switch to a write-ahead log, can find the database locked without waiting for it.
fn retry_while_busy<T>(mut attempt: impl FnMut() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
    let deadline = Instant::now() + LOCK_TIMEOUT;
    loop {
        match attempt() {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && Instant::now() < deadline =>
            {
                std::thread::sleep(RETRY_PAUSE);
            }
            other => return other,
        }
    }
}

/// The lock under which a database's files are created, renamed or removed.
fn lock(dir: &Dir) -> io::Result<File> {
    let file = dir.open_or_create(OsStr::new("lock"))?;
    let deadline = Instant::now() + LOCK_TIMEOUT;
    while !file.try_lock()? {
        if Instant::now() > deadline {
            return Err(io::ErrorKind::TimedOut.into());
        }
        std::thread::sleep(RETRY_PAUSE);
    }
    Ok(file)
}
