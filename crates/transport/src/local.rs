//! Programs on this machine that may hang, as `lfs` does when a server is down.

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

use crate::child::Child;
use crate::reply::Tail;
use crate::{Fault, Reply};

/// The most that a local program may print.
pub const MAX_OUTPUT_BYTES: u64 = 128 << 20;

#[derive(Debug, Clone)]
pub struct Output {
    pub stdout: Vec<u8>,
    pub reply: Reply,
}

impl Output {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stdout)
    }
}

/// Runs `program`, found on `PATH` or in the `sbin` folders, with no shell. At the deadline it is
/// killed and not waited for, since a process in state D outlives any signal.
pub async fn run(
    program: &str,
    args: &[impl AsRef<OsStr>],
    deadline: Duration,
) -> Result<Output, Fault> {
    let mut stdout = Vec::new();
    let reply = run_into(program, args, deadline, &mut stdout).await?;
    Ok(Output { stdout, reply })
}

/// Ends the process group once our end of its input closes, even if a signal has killed us.
/// It is an orphan, since the command may wait for all of its children.
const WATCHDOG: &str = r#"exec 3<&0 </dev/null; ( { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & ); exec sh -c "$1" 3<&-"#;

/// Runs a site's own shell command, in our environment. It blocks, and has a thread of its own,
/// since runtimes do not nest.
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

/// As [`run`], but what was printed before a fault stays in `stdout`.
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
        Ok(_) => Err(Fault::AnswerTooLong(MAX_OUTPUT_BYTES)),
        Err(error) => Err(lost(error)),
    }
}

fn lost(error: io::Error) -> Fault {
    Fault::Lost(error.to_string())
}
