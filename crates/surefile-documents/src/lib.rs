//! Office documents, books, mail and archives.
