//! `glob`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::Reader;
use super::listing::{PAGE, Summary, row_for, skips};
use crate::access::search::{NamePattern, Scope, SkipCounts, Tally, TopN, WalkEntry};
use crate::base::content::{Content, Found, FoundFile, Next};
use crate::base::refusal::Refusal;
use crate::base::request::GlobRequest;
use crate::disk::{self, Status};
use crate::reply::Reading;

impl Scope for NamePattern {
    fn wants(&self, entry: &WalkEntry<'_>) -> bool {
        self.matches(entry.within) || entry.kind == disk::Kind::Directory && self.may_match_in(entry.within)
    }

    fn names_directory(&self, entry: &WalkEntry<'_>) -> bool {
        self.named_dirs().contain(entry.within)
    }

    fn max_links(&self) -> usize {
        self.named_dirs().most_nested
    }
}

impl Reader<'_> {
    pub(crate) fn glob(&self, request: &GlobRequest) -> Result<Reading, Refusal> {
        let pattern = crate::config::pattern_list::with_slashes(&request.pattern);
        let (base, rest) = self.split_base(&pattern);
        let path = match (&request.path, base) {
            (Some(path), Some(base)) if !base.starts_with("~") => Some(path.join(base)),
            (path, base) => base.or(path.clone()),
        };
        let pattern = NamePattern::new(rest, "pattern")?;
        let top_n = TopN::new(request.offset, PAGE);
        let (not_entered, directories_named) = (Tally::default(), Tally::default());
        let visit = |entry: &WalkEntry<'_>| {
            if entry.kind == disk::Kind::Directory {
                if !rest.contains('*') && pattern.matches(entry.within) {
                    directories_named.add();
                }
                let may_match = pattern.may_match_in(entry.within);
                if !may_match {
                    not_entered.add();
                }
                return may_match;
            }
            if pattern.matches(entry.within)
                && let Some(status) = self.file_behind(entry)
            {
                top_n.add((Reverse(status.modified), entry.listed_path.to_owned()), 1);
                return true;
            }
            false
        };
        let add_member = |member: PathBuf| top_n.add((Reverse(None), member), 1);
        let (start, passed) = match self.glob_in_archive(path.as_deref(), &pattern, add_member)? {
            Some(archive) => (archive, SkipCounts::default()),
            None => {
                let starts = self.access.starts(path.as_deref())?;
                let passed = self.access.walk(&starts, skips(request.include_ignored), &pattern, || visit)?;
                (starts[0].path().to_owned(), passed)
            }
        };

        let ranked = top_n.ranked();
        let mut summary = Summary::new("file", request.offset, ranked.total_finds, &passed);
        if ranked.total_finds == 0 && directories_named.count() > 0 {
            summary.remarks.push("That names a directory. For its files, end the pattern with /**.".into());
        } else if not_entered.count() > 0 && !rest.contains('/') {
            summary.remarks.push("To look in subdirectories too, begin the pattern with **/.".into());
        }
        let mut files = Vec::from_iter(ranked.finds.into_iter().map(|((_, path), _)| FoundFile {
            path,
            count: None,
            lines: Vec::new(),
        }));
        let mut writer = self.replies.writer();
        let shown = writer
            .rows(files.iter().map(|file| row_for(self.access.roots, &file.path)), &summary.longest_line());
        files.truncate(shown);
        writer.line(&summary.line(shown as u64));
        let next = summary.next_offset(shown as u64).map(Next::after);
        let found = Found { files, total_files: ranked.total_finds, total_lines: None, next };
        Ok(writer.into_reading(&start, Content::Found(found)))
    }

    /// If `path` is an archive or a directory in one, passes on its matching members and returns its resolved path.
    #[cfg_attr(not(feature = "documents"), allow(unused))]
    fn glob_in_archive(
        &self,
        path: Option<&Path>,
        pattern: &NamePattern,
        add: impl Fn(PathBuf),
    ) -> Result<Option<PathBuf>, Refusal> {
        #[cfg(feature = "documents")]
        if let Some(path) = path {
            let roots = self.access.roots;
            let mut unpacker = super::packed::Unpacker::new(*self, false);
            match unpacker.open(path) {
                Ok(super::packed::Target::Archive(folder)) => {
                    let folder = unpacker.enter(folder)?;
                    let matching = folder.files(roots).filter(|file| pattern.matches(file.within.as_ref()));
                    matching.for_each(|file| add(file.location.path().into()));
                    return Ok(Some(folder.path()));
                }
                Err(refusal) if roots.locate(path).is_err() => return Err(refusal),
                _ => {}
            }
        }
        Ok(None)
    }

    /// A link counts as the file that it leads to, if that may be read.
    fn file_behind(&self, entry: &WalkEntry<'_>) -> Option<Status> {
        let status = match entry.kind {
            disk::Kind::Symlink => self.access.roots.locate(entry.listed_path).ok()?.status(),
            _ => entry.dir.status(entry.name).ok()?,
        };
        status.filter(|status| status.kind == disk::Kind::File)
    }

    /// Splits a pattern that is absolute or contains `..` into the directory to start from and the rest.
    fn split_base<'p>(&self, pattern: &'p str) -> (Option<PathBuf>, &'p str) {
        if !Path::new(pattern).has_root()
            && !pattern.starts_with("~/")
            && !pattern.split('/').any(|name| name == "..")
        {
            return (None, pattern);
        }
        // A root's own name may hold what would be a wildcard.
        let roots = self.access.roots.paths();
        let known = roots
            .iter()
            .filter(|root| Path::new(pattern).starts_with(root))
            .map(|root| root.as_os_str().len());
        let from = pattern.floor_char_boundary(known.max().unwrap_or(0));
        let wild = pattern[from..].find(['*', '?', '[', '{']).map_or(pattern.len(), |at| from + at);
        let (base, rest) = pattern.split_at(pattern[..wild].rfind('/').map_or(0, |at| at + 1));
        (Some(base).filter(|base| !base.is_empty()).map(PathBuf::from), rest)
    }
}
