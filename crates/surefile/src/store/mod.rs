//! What is kept in the state directory: ledgers, history and watchers.

pub(crate) mod database;
pub(crate) mod history;
pub(crate) mod ledger;
pub(crate) mod state;
pub(crate) mod watch;
