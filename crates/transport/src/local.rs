//! Programs on this machine that may hang, as `lfs` does when a server is down.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::process::ExitStatusExt;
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

/// As [`run`], for a caller that cannot await. It has a thread, since runtimes do not nest.
pub fn run_blocking(program: &str, args: &[&str], deadline: Duration) -> Result<Output, Fault> {
    let lost = |error: std::io::Error| Fault::Lost(error.to_string());
    let work = || {
        let runtime = Builder::new_current_thread().enable_all().build();
        runtime
            .map_err(lost)?
            .block_on(run(program, args, deadline))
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

    let started = Instant::now();
    let mut child = Child::spawn(command, "localhost", &Arc::default())?;
    child.close_input();
    let mut stderr = Vec::new();
    let finish = async {
        tokio::try_join!(
            read_all(&mut child.stdout, stdout),
            read_all(&mut child.stderr, &mut stderr)
        )?;
        child
            .process
            .wait()
            .await
            .map_err(|error| Fault::Lost(error.to_string()))
    };
    let status = tokio::time::timeout(deadline, finish)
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
        Err(error) => Err(Fault::Lost(error.to_string())),
    }
}
