//! One running remote shell, which receives requests and returns framed responses.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, ReadBuf};
use tokio::time;

use super::fault::Fault;
use super::reply::{Reply, Sink};
use crate::child::Child;
use crate::framing::Decoder;
use crate::reply::Tail;
use crate::ssh;

/// How long to wait for an exiting child's error message and exit status.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);

thread_local! {
    /// The size of a pipe. It is shared, so that thousands of idle sessions need no buffers of
    /// their own.
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 64 << 10]);
}

/// Passes the next bytes of `pipe` to `take`. Returns `None` at the end of the pipe.
async fn read<T>(
    pipe: &mut (impl AsyncRead + Unpin),
    mut take: impl FnMut(&[u8]) -> T,
) -> Option<T> {
    std::future::poll_fn(|context| {
        BUFFER.with_borrow_mut(|buffer| {
            let mut buffer = ReadBuf::new(buffer);
            let result = ready!(Pin::new(&mut *pipe).poll_read(context, &mut buffer));
            let bytes = buffer.filled();
            Poll::Ready((result.is_ok() && !bytes.is_empty()).then(|| take(bytes)))
        })
    })
    .await
}

pub(crate) struct Link {
    child: Child,
    pub decoder: Decoder,
    /// The standard error of the remote shell itself. A script's standard error is part of its
    /// response.
    stderr: Tail,
    stderr_open: bool,
    /// The end of that standard error, once the shell has exited.
    pub final_stderr: String,
    connected: bool,
    pub paused: bool,
    /// Whether its input is closed after the first request.
    pub is_single_use: bool,
}

impl Link {
    pub fn new(child: Child, decoder: Decoder) -> Self {
        Self {
            child,
            decoder,
            stderr: Tail::default(),
            stderr_open: true,
            final_stderr: String::new(),
            connected: false,
            paused: false,
            is_single_use: false,
        }
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.child.process.try_wait(), Ok(None))
    }

    fn close_input(&self) {
        self.child.close_input();
    }

    /// Lets the child exit by itself, so that the host logs a normal disconnection.
    pub fn retire(mut self) {
        self.close_input();
        tokio::spawn(async move {
            let link = &mut self;
            let _ = time::timeout(EXIT_TIMEOUT, link.child.process.wait()).await;
        });
    }

    /// Sends `request` and reads one response. After an error the link cannot be used again.
    pub async fn exchange<S: Sink + ?Sized>(
        &mut self,
        request: &str,
        timeout: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        self.decoder.restart(self.paused);
        // A failed write means that the child has exited. The read below reports why.
        if time::timeout(timeout, self.child.write(request.as_bytes()))
            .await
            .is_err()
        {
            return Err(self.timed_out(timeout));
        }
        if self.is_single_use {
            self.close_input();
        }
        loop {
            match time::timeout(timeout, self.read_stdout(sink)).await {
                Err(_) => return Err(self.timed_out(timeout)),
                Ok(None) => return Err(self.ended().await),
                Ok(Some(progress)) => {
                    if let Some(reply) = progress? {
                        self.paused = reply.paused;
                        return Ok(reply);
                    }
                }
            }
        }
    }

    /// Reads and discards the rest of an abandoned response, with no timeout.
    pub async fn discard_response(mut self) {
        while let Some(Ok(None)) = self.read_stdout(&mut |_: &[u8]| ()).await {}
        self.retire();
    }

    async fn read_stdout<S: Sink + ?Sized>(
        &mut self,
        sink: &mut S,
    ) -> Option<Result<Option<Reply>, Fault>> {
        let progress = loop {
            tokio::select! {
                biased;
                more = read(&mut self.child.stderr, |bytes| self.stderr.push(bytes)), if self.stderr_open => {
                    self.stderr_open = more.is_some();
                }
                progress = read(&mut self.child.stdout, |bytes| self.decoder.push(bytes, sink)) => break progress,
            }
        };
        if !self.connected && self.decoder.began() {
            self.connected = true;
            // Discard the login banner, so that it is not reported as the cause of a later error.
            self.stderr = Tail::default();
        }
        progress
    }

    fn timed_out(&self, timeout: Duration) -> Fault {
        if self.connected {
            Fault::Timeout(timeout)
        } else {
            Fault::ConnectTimeout(timeout)
        }
    }

    async fn ended(&mut self) -> Fault {
        self.close_input();
        let drain = async {
            while read(&mut self.child.stderr, |bytes| self.stderr.push(bytes))
                .await
                .is_some()
            {}
        };
        let (_, status) = tokio::join!(
            time::timeout(EXIT_TIMEOUT, drain),
            time::timeout(EXIT_TIMEOUT, self.child.process.wait())
        );
        self.final_stderr = self.stderr.take();
        let code = status
            .ok()
            .and_then(Result::ok)
            .and_then(|status| status.code());
        let message = match (code, ssh::last_words(&self.final_stderr)) {
            (Some(0), _) if !self.connected => return Fault::Ignored,
            (_, Some(message)) => message,
            (Some(code), None) => format!("the remote shell exited with {code}"),
            (None, None) => "the remote shell ended".to_owned(),
        };
        if self.connected {
            Fault::Lost(message)
        } else {
            Fault::Unreachable(message)
        }
    }
}
