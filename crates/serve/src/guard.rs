//! Decides who may read the metrics, from the web configuration and the account of a local client.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use axum::http::header::{AUTHORIZATION, HeaderMap};
use base64::prelude::{BASE64_STANDARD, Engine};
use lltop_engine::warning::warn;
use ring::digest::{SHA256, digest};
use tokio::sync::Semaphore;

use crate::error::ExportError;
use crate::peer::Connection;
use crate::readers::AllowedReaders;
use crate::web_config::{WebConfig, WebConfigError};

/// How many logged messages, and how many verified passwords, are remembered.
const MAX_REMEMBERED: usize = 100;

/// Checks each request's password or local account.
pub struct AccessGuard {
    readers: Arc<AllowedReaders>,
    path: Option<PathBuf>,
    /// The web configuration as it was at the start.
    pub initial: Arc<WebConfig>,
    /// Digests of a hash with its password, because bcrypt is slow on purpose.
    verified: Mutex<BTreeSet<Vec<u8>>>,
    logged: Mutex<BTreeSet<String>>,
    // Separate, so that wrong passwords or a hung directory service do not delay Prometheus.
    files: Worker,
    passwords: Worker,
    directory: Worker,
}

/// Runs blocking work, one job at a time, even if the client of a job disconnects.
struct Worker(Arc<Semaphore>);

impl Worker {
    fn new() -> Self {
        Self(Arc::new(Semaphore::new(1)))
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> io::Result<T> {
        let permit = self.0.clone().acquire_owned().await;
        let task = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            work()
        });
        Ok(task.await?)
    }
}

impl AccessGuard {
    /// Loads the web configuration at `path`, if there is one.
    pub fn new(readers: Arc<AllowedReaders>, path: Option<PathBuf>) -> Result<Self, ExportError> {
        let load = |path: &PathBuf| {
            WebConfig::load(path).map_err(|why| ExportError::WebConfig(path.clone(), why))
        };
        let initial = path.as_ref().map(load).transpose()?;
        Ok(Self {
            readers,
            initial: Arc::new(initial.unwrap_or_default()),
            path,
            verified: Mutex::default(),
            logged: Mutex::default(),
            files: Worker::new(),
            passwords: Worker::new(),
            directory: Worker::new(),
        })
    }

    /// Reads the file again, so that a renewed certificate needs no restart. `None` while it is
    /// unusable.
    pub async fn web_config(&self) -> Option<Arc<WebConfig>> {
        let Some(path) = self.path.clone() else {
            return Some(self.initial.clone());
        };
        let initial = self.initial.clone();
        let load = move || {
            let config = WebConfig::load(&path).and_then(|config| {
                // A file that is being rewritten is empty for a moment.
                let is_as_strict = config.tls.is_some() == initial.tls.is_some()
                    && (config.authenticates() || !initial.authenticates());
                is_as_strict
                    .then(|| Arc::new(config))
                    .ok_or(WebConfigError::NeedsRestart)
            });
            config.map_err(|why| ExportError::WebConfig(path, why))
        };
        let config = self.files.run(load).await.ok()?;
        let log = |error: &ExportError| self.log(format!("refusing connections: {error}"));
        config.inspect_err(log).ok()
    }

    /// Whether the request has the password of one of `users`, which maps names to bcrypt hashes.
    pub async fn has_password(
        &self,
        headers: &HeaderMap,
        users: &BTreeMap<String, String>,
    ) -> bool {
        let Some(((user, password), any_hash)) = credentials(headers).zip(users.values().next())
        else {
            return false;
        };
        // An unknown user takes as long as a wrong password, so the timing does not reveal user names.
        let known_hash = users.get(&user);
        let hash = known_hash.unwrap_or(any_hash).clone();
        let key = digest(&SHA256, &[hash.as_bytes(), &password].concat());
        if known_hash.is_some() && lock(&self.verified).contains(key.as_ref()) {
            return true;
        }
        let verify = move || bcrypt::verify(password, &hash).unwrap_or(false);
        let is_right = self.passwords.run(verify).await.unwrap_or(false) && known_hash.is_some();
        if is_right {
            let mut verified = lock(&self.verified);
            if verified.len() >= MAX_REMEMBERED {
                verified.clear();
            }
            verified.insert(key.as_ref().to_vec());
        }
        is_right
    }

    /// Why a client that has not authenticated may not read the metrics, if it may not.
    pub async fn refusal(&self, connection: Connection) -> Option<String> {
        let message = match self.refused_uid(connection).await {
            Ok(uid) => format!(
                "the local account with uid {uid} may not read the metrics, which contain job and user names. \
                 To allow it, start lltop export with --allow-user {uid} or --allow-group GROUP, \
                 or add it to the group of lltop's recordings (gid {gid})",
                uid = uid?,
                gid = self.readers.group
            ),
            Err(error) => format!(
                "cannot tell which local account is asking for the metrics: {error}. \
                 Start lltop export with passwords in --web.config.file, or with --allow-all-users"
            ),
        };
        // Prometheus shows only the status, so the remedy must be in our log too.
        self.log(format!("refused a request: {message}"));
        Some(message)
    }

    async fn refused_uid(&self, connection: Connection) -> io::Result<Option<u32>> {
        if self.readers.is_everyone {
            return Ok(None);
        }
        let readers = self.readers.clone();
        let find = move || {
            let owner = connection.local_owner();
            owner.map(|uid| uid.filter(|uid| !readers.listed_users().contains(uid)))
        };
        let Some(uid) = self.files.run(find).await?? else {
            return Ok(None);
        };
        let readers = self.readers.clone();
        let is_allowed = self.directory.run(move || readers.allows(uid)).await?;
        Ok((is_allowed != Ok(true)).then_some(uid))
    }

    /// Logs each message only once.
    fn log(&self, message: String) {
        let mut logged = lock(&self.logged);
        if logged.len() >= MAX_REMEMBERED {
            logged.clear();
        }
        if logged.insert(message.clone()) {
            warn(message);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The user and the password of basic authentication.
fn credentials(headers: &HeaderMap) -> Option<(String, Vec<u8>)> {
    let (scheme, encoded) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let decoded = BASE64_STANDARD.decode(encoded.trim()).ok()?;
    let mut parts = decoded.splitn(2, |&byte| byte == b':');
    let user = String::from_utf8(parts.next()?.to_vec()).ok()?;
    let password = parts.next()?.to_vec();
    (scheme.eq_ignore_ascii_case("basic")).then_some((user, password))
}
