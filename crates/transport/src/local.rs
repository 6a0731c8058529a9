//! Runs local programs with a timeout, because they can hang. For example, `lfs` hangs when a
//! server is down.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::runtime::Builder;

use super::fault::Fault;
use super::reply::Reply;
use crate::child::Child;
use crate::reply::Tail;

/// The limit on a local program's output.
const MAX_OUTPUT_BYTES: u64 = 128 << 20;

/// The result of a local program that ran to its end.
#[derive(Debug, Clone)]
pub struct Output {
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its exit status and standard error.
    pub reply: Reply,
}

impl Output {
    /// The standard output, with invalid UTF-8 replaced.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }
}

/// Runs `program` without a shell. It is looked up on `PATH` and in the `sbin` directories.
///
/// After `deadline` it is killed but not waited for, because a process in state D ignores every
/// signal.
pub async fn run(
    program: &str,
    args: &[impl AsRef<OsStr>],
    deadline: Duration,
) -> Result<Output, Fault> {
    let mut stdout = Vec::new();
    let reply = run_into(program, args, deadline, &mut stdout).await?;
    Ok(Output { stdout, reply })
}

/// Runs a command with a watchdog that kills the process group when our end of its input closes,
/// even if lltop was killed by a signal. The watchdog is not a child of the command, because the
/// command may wait for all of its children.
const WATCHDOG: &str = r#"exec 3<&0 </dev/null; ( { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & ); exec sh -c "$1" 3<&-"#;

/// Runs a shell command from the site's configuration, with lltop's environment. This blocks, and
/// uses its own thread because tokio runtimes cannot be nested.
pub(crate) fn run_shell(text: &str, folder: &Path, deadline: Duration) -> Result<Output, Fault> {
    let mut command = Command::new("sh");
    command
        .args(["-c", WATCHDOG, "sh", text])
        .current_dir(folder);
    let run = async {
        let mut child = Child::spawn(command, "localhost", &Arc::default())?;
        let mut stdout = Vec::new();
        let reply = finish(&mut child, deadline, &mut stdout).await?;
        Ok(Output { stdout, reply })
    };
    let work = || {
        let runtime = Builder::new_current_thread().enable_all().build();
        runtime.map_err(lost)?.block_on(run)
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().spawn_scoped(scope, work);
        (thread.map_err(lost)?.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// Like [`run`], but output that was printed before an error remains in `stdout`.
pub async fn run_into(
    program: &str,
    args: &[impl AsRef<OsStr>],
    deadline: Duration,
    stdout: &mut Vec<u8>,
) -> Result<Reply, Fault> {
    let mut path = std::env::var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
    path.push(":/usr/sbin:/sbin");
    let mut command = Command::new(program);
    command.args(args).env("PATH", path).env("LC_ALL", "C");

    let mut child = Child::spawn(command, "localhost", &Arc::default())?;
    child.close_input();
    finish(&mut child, deadline, stdout).await
}

async fn finish(
    child: &mut Child,
    deadline: Duration,
    stdout: &mut Vec<u8>,
) -> Result<Reply, Fault> {
    let started = Instant::now();
    let mut stderr = Vec::new();
    let end = async {
        tokio::try_join!(
            read_all(&mut child.stdout, stdout),
            read_all(&mut child.stderr, &mut stderr)
        )?;
        child.process.wait().await.map_err(lost)
    };
    let status = tokio::time::timeout(deadline, end)
        .await
        .map_err(|_| Fault::Timeout(deadline))??;
    let mut tail = Tail::default();
    tail.push(&stderr);
    Ok(Reply {
        status: status
            .code()
            .unwrap_or_else(|| 128 + status.signal().unwrap_or(0)),
        stderr: tail.take(),
        unterminated: stdout.last().is_some_and(|&byte| byte != b'\n'),
        elapsed: started.elapsed(),
        ..Reply::default()
    })
}

async fn read_all(pipe: impl AsyncRead + Unpin, bytes: &mut Vec<u8>) -> Result<(), Fault> {
    match pipe.take(MAX_OUTPUT_BYTES).read_to_end(bytes).await {
        Ok(read) if (read as u64) < MAX_OUTPUT_BYTES => Ok(()),
        Ok(_) => Err(Fault::ResponseTooLong(MAX_OUTPUT_BYTES)),
        Err(error) => Err(lost(error)),
    }
}

fn lost(error: io::Error) -> Fault {
    Fault::Lost(error.to_string())
}
