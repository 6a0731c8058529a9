//! One running remote shell: requests go in, framed answers come out.

use std::cell::RefCell;
use std::pin::Pin;
use std::task::{Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, ReadBuf};
use tokio::time::timeout;

use crate::child::Child;
use crate::framing::Decoder;
use crate::reply::Tail;
use crate::{Fault, Reply, Sink, ssh};

/// How long a child that is ending may take to say why.
const LAST_WORDS: Duration = Duration::from_secs(1);

thread_local! {
    /// As large as a pipe, and shared, so that thousands of waiting sessions hold no buffer.
    static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; 64 << 10]);
}

/// Hands the next bytes of `pipe` to `take`, or gives `None` at its end.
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
    /// What the remote shell itself says. A script's standard error comes inside the frame.
    stderr: Tail,
    stderr_open: bool,
    /// All of its last words, once it has ended.
    pub farewell: String,
    connected: bool,
    pub paused: bool,
    /// Its input is closed after the first request.
    pub is_single_use: bool,
}

impl Link {
    pub fn new(child: Child, decoder: Decoder) -> Self {
        Self {
            child,
            decoder,
            stderr: Tail::default(),
            stderr_open: true,
            farewell: String::new(),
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

    /// Lets the child end by itself, so that the host logs an orderly disconnection.
    pub fn retire(mut self) {
        self.close_input();
        tokio::spawn(async move {
            let link = &mut self;
            let _ = timeout(LAST_WORDS, link.child.process.wait()).await;
        });
    }

    /// Sends `request` and reads one answer. After a fault the link is of no more use.
    pub async fn exchange<S: Sink + ?Sized>(
        &mut self,
        request: &str,
        patience: Duration,
        sink: &mut S,
    ) -> Result<Reply, Fault> {
        self.decoder.restart(self.paused);
        // A failed write means that the child has ended, which the read below explains.
        if timeout(patience, self.child.write(request.as_bytes()))
            .await
            .is_err()
        {
            return Err(self.timed_out(patience));
        }
        if self.is_single_use {
            self.close_input();
        }
        loop {
            match timeout(patience, self.read_stdout(sink)).await {
                Err(_) => return Err(self.timed_out(patience)),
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

    /// Reads what is left of an answer that was given up, however long it takes.
    pub async fn discard_answer(mut self) {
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
            // A login banner must not pass for the cause of a later fault.
            self.stderr = Tail::default();
        }
        progress
    }

    fn timed_out(&self, patience: Duration) -> Fault {
        if self.connected {
            Fault::Timeout(patience)
        } else {
            Fault::ConnectTimeout(patience)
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
            timeout(LAST_WORDS, drain),
            timeout(LAST_WORDS, self.child.process.wait())
        );
        self.farewell = self.stderr.take();
        let code = status
            .ok()
            .and_then(Result::ok)
            .and_then(|status| status.code());
        let words = match (code, ssh::last_words(&self.farewell)) {
            (Some(0), _) if !self.connected => return Fault::Ignored,
            (_, Some(words)) => words,
            (Some(code), None) => format!("the remote shell exited with {code}"),
            (None, None) => "the remote shell ended".to_owned(),
        };
        if self.connected {
            Fault::Lost(words)
        } else {
            Fault::Unreachable(words)
        }
    }
}
