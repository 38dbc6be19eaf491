//! The files of the index or of a commit, read from git's objects and never from the work tree.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use super::{Repo, cannot_start, fields, path_from};

const SYMLINK: &str = "120000";

/// A regular file. Symlinks and submodules have no text of their own, and are left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    pub mode: String,
    pub id: String,
}

impl Blob {
    fn of_regular_file(mode: &str, id: &str) -> Option<Self> {
        matches!(mode, "100644" | "100755" | "100664").then(|| Self {
            mode: mode.into(),
            id: id.into(),
        })
    }
}

pub struct Snapshot {
    repo: Repo,
    /// By absolute path.
    pub files: BTreeMap<PathBuf, Blob>,
    links: Vec<PathBuf>,
    /// The links among `files`, each with the file that it leads to.
    followed: BTreeMap<PathBuf, PathBuf>,
    /// The files that are read and stored through git's filter.
    filtered: HashSet<PathBuf>,
    reader: Mutex<Option<Reader>>,
}

impl Snapshot {
    /// The index that a commit would take: in a hook, the one that `GIT_INDEX_FILE` names.
    pub fn index(repo: &Repo) -> Result<Self> {
        let listing = repo.run(["ls-files", "--stage", "-z"])?;
        // A stage other than 0 is one side of a conflict.
        Ok(Self::parse(repo, &listing, |words| match *words {
            [mode, id, "0"] => Some([mode, id]),
            _ => None,
        }))
    }

    /// With no commit, as before the first one, there are no files.
    pub fn commit(repo: &Repo, commit: Option<&str>) -> Result<Self> {
        let listing = match commit {
            Some(commit) => repo.run(["ls-tree", "-r", "-z", commit])?,
            None => Vec::new(),
        };
        Ok(Self::parse(repo, &listing, |words| match *words {
            [mode, _type, id] => Some([mode, id]),
            _ => None,
        }))
    }

    pub fn head(repo: &Repo) -> Result<Self> {
        // The hook is waiting, so whether there is a commit at all is only asked if this fails.
        Self::commit(repo, Some("HEAD")).or_else(|_| Self::commit(repo, repo.head()?.as_deref()))
    }

    /// Each entry of a listing is some words, a tab and a path.
    fn parse(
        repo: &Repo,
        listing: &[u8],
        mode_and_id: for<'a> fn(&[&'a str]) -> Option<[&'a str; 2]>,
    ) -> Self {
        let mut links = Vec::new();
        let entry = |line: &[u8]| {
            let tab = memchr::memchr(b'\t', line)?;
            let words: Vec<_> = str::from_utf8(&line[..tab]).ok()?.split(' ').collect();
            let path = repo.root.join(path_from(&line[tab + 1..]));
            let [mode, id] = mode_and_id(&words)?;
            if mode == SYMLINK {
                links.push(path.clone());
            }
            Some((path, Blob::of_regular_file(mode, id)?))
        };
        let files = fields(listing).filter_map(entry).collect();
        Self {
            repo: repo.clone(),
            files,
            links,
            followed: BTreeMap::new(),
            filtered: HashSet::new(),
            reader: Mutex::new(None),
        }
    }

    /// Lets each link that `is_wanted` accepts, with its target, stand for that file.
    pub fn follow_links(&mut self, is_wanted: &dyn Fn(&Path, &Path) -> bool) {
        for link in &self.links {
            if let Ok(target) = dunce::canonicalize(link)
                && is_wanted(link, &target)
                && let Some(blob) = self.files.get(&target).cloned()
            {
                self.files.insert(link.clone(), blob);
                self.followed.insert(link.clone(), target);
            }
        }
    }

    /// Has these files read as they would be on disk, even where a filter stores something else.
    pub fn see_through_filters(&mut self, paths: &[&PathBuf]) -> Result<()> {
        self.filtered.extend(self.repo.filtered(paths)?);
        Ok(())
    }

    /// The files that an earlier snapshot lacks, or has with other contents.
    pub fn changed_since(&self, earlier: &Self) -> Vec<PathBuf> {
        let changed = self
            .files
            .iter()
            .filter(|(path, blob)| earlier.files.get(*path).is_none_or(|old| old.id != blob.id));
        changed.map(|(path, _)| path.clone()).collect()
    }

    /// Up to `limit` bytes of a file, or `None` if there is no such file.
    pub fn read(&self, path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
        self.files
            .get(path)
            .map(|blob| self.version(path, &blob.id, limit))
            .transpose()
    }

    /// Up to `limit` bytes of the blob `id`, which is a version of the file at `path`.
    pub fn version(&self, path: &Path, id: &str, limit: u64) -> Result<Vec<u8>> {
        if self.filtered.contains(path) {
            self.repo.smudged(path, id, limit)
        } else {
            self.object(id, limit)
        }
    }

    /// Up to `limit` bytes of any object in the repository.
    pub fn object(&self, id: &str, limit: u64) -> Result<Vec<u8>> {
        let mut slot = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let reader = match &mut *slot {
            Some(reader) => reader,
            empty => empty.insert(Reader::start(&self.repo)?),
        };
        reader
            .read(id, limit)
            .with_context(|| format!("git cannot read its object {id}"))
    }

    /// Gives files of this index new contents. `None` takes a file out.
    pub fn update(&self, changes: &[(&Path, Option<Blob>)]) -> Result<()> {
        let mut input = Vec::new();
        for (path, blob) in changes {
            let path = self.followed.get(*path).map_or(*path, PathBuf::as_path);
            let (Some(old), Ok(relative)) =
                (self.files.get(path), path.strip_prefix(&self.repo.root))
            else {
                continue;
            };
            // Mode 0 takes the file out of the index.
            let (mode, id) = blob
                .as_ref()
                .map_or(("0", &old.id), |blob| (&blob.mode, &blob.id));
            write!(input, "{mode} {id}\t")?;
            let as_git_spells_it = |&byte: &u8| {
                if std::path::is_separator(byte.into()) {
                    b'/'
                } else {
                    byte
                }
            };
            input.extend(
                relative
                    .as_os_str()
                    .as_encoded_bytes()
                    .iter()
                    .map(as_git_spells_it)
                    .chain([0]),
            );
        }
        if !input.is_empty() {
            self.repo
                .feed(["update-index", "-z", "--index-info"], &input)?;
        }
        Ok(())
    }

    /// Stores a new text for a file of this snapshot, in the form in which it was read.
    pub fn store(&self, path: &Path, text: &str) -> Result<Blob> {
        let id = if self.filtered.contains(path) {
            self.repo.store_cleaned(path, text)?
        } else {
            let as_it_is = ["hash-object", "-w", "--no-filters", "--stdin"];
            super::line(&self.repo.feed(as_it_is, text.as_bytes())?)
        };
        let mode = self.files.get(path).map_or("100644", |blob| &blob.mode);
        Ok(Blob {
            mode: mode.into(),
            id,
        })
    }
}

/// One `git cat-file` that answers for every object.
struct Reader {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Reader {
    fn start(repo: &Repo) -> Result<Self> {
        let mut command = repo.command(["cat-file", "--batch"]);
        let mut child = command
            .stderr(std::process::Stdio::inherit())
            .spawn()
            .map_err(cannot_start)?;
        let answers = BufReader::new(child.stdout.take().context("git has no stdout")?);
        Ok(Self { child, answers })
    }

    fn read(&mut self, id: &str, limit: u64) -> Result<Vec<u8>> {
        self.child
            .stdin
            .as_mut()
            .context("git has no stdin")?
            .write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size: u64 = header
            .split_whitespace()
            .nth(2)
            .context("it is missing")?
            .parse()?;
        let mut bytes = vec![0; usize::try_from(size.min(limit))?];
        self.answers.read_exact(&mut bytes)?;
        // The rest of the object, and the line end after it, come before the next answer.
        let unwanted = size.saturating_sub(limit) + 1;
        io::copy(&mut (&mut self.answers).take(unwanted), &mut io::sink())?;
        Ok(bytes)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        // It only reads, and may be blocked on an answer that nobody will take.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
