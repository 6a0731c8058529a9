//! Live frames of several file systems. Each has its own connections, names and rules.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use lltop_model::frame::Frame;
use lltop_transport::Connector;

use super::feed::LoadFeed;
use super::options::LiveOptions;
use super::servers::open;
use crate::error::Error;
use crate::no_data::NoData;
use crate::purpose::Purpose;
use crate::run::{Feed, FeedEvent, FinishedFrame, Update};

/// The feed of `lltop --all`.
pub struct CombinedFeed {
    /// The names of the file systems.
    pub title: String,
    parts: Vec<Part>,
    /// A frame for each file system whose servers could not be found.
    unreadable: Vec<(String, Frame)>,
    purpose: Purpose,
    last: Option<Arc<Frame>>,
}

struct Part {
    name: String,
    feed: LoadFeed,
    waiting: VecDeque<FinishedFrame<Frame>>,
    /// Its part of the last combined frame.
    shown: Arc<Frame>,
    is_repeated: bool,
    progress: String,
}

impl CombinedFeed {
    /// Starts reading each named file system that has options, and shows the others as missing.
    /// It fails only if none can be started.
    pub async fn open(
        file_systems: Vec<(String, Result<LiveOptions, String>)>,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        let title = Vec::from_iter(file_systems.iter().map(|(name, _)| &**name)).join(", ");
        let (mut parts, mut failures) = (Vec::new(), Vec::new());
        for (name, options) in file_systems {
            let feed = match options {
                Ok(options) => open(options, purpose).await.map_err(|why| why.to_string()),
                Err(why) => Err(why),
            };
            match feed {
                Ok(feed) => parts.push(Part {
                    shown: Arc::new(Frame::unreadable(&name, "no frame yet".to_owned())),
                    name,
                    feed,
                    waiting: VecDeque::new(),
                    is_repeated: false,
                    progress: String::new(),
                }),
                Err(why) => failures.push((name, why)),
            }
        }
        if parts.is_empty() {
            return Err(Error::NoFileSystem(failures));
        }
        let unreadable = failures.into_iter();
        Ok(Self {
            title,
            parts,
            unreadable: Vec::from_iter(
                unreadable.map(|(name, why)| (name.clone(), Frame::unreadable(&name, why))),
            ),
            purpose,
            last: None,
        })
    }

    /// A slow file system delays the others by one interval at most.
    fn is_due(&self) -> bool {
        let mut waiting = self.parts.iter().map(|part| part.waiting.len());
        waiting.clone().all(|count| count > 0) || waiting.any(|count| count > 1)
    }

    async fn next_event(&mut self) -> (usize, Result<FeedEvent<Frame>, Error>) {
        let mut waits = Vec::from_iter(self.parts.iter_mut().map(|it| Box::pin(it.feed.wait())));
        poll_fn(|context| {
            for (at, wait) in waits.iter_mut().enumerate() {
                if let Poll::Ready(event) = wait.as_mut().poll(context) {
                    return Poll::Ready((at, event));
                }
            }
            Poll::Pending
        })
        .await
    }

    fn combine(&mut self) -> Arc<Frame> {
        let shown = self.parts.iter().map(|part| (&*part.name, &*part.shown));
        let unreadable = self.unreadable.iter().map(|(name, it)| (&**name, it));
        let mut frame = Frame::combined(shown.chain(unreadable));
        for host in frame
            .hosts
            .iter_mut()
            .filter(|it| self.is_ambiguous(&it.name))
        {
            host.services.clear();
        }
        // The screen's history counts names once for as long as frames share them.
        if let Some(last) = self.last.take().filter(|last| last.names == frame.names) {
            frame.names = last.names.clone();
        }
        self.last.insert(Arc::new(frame)).clone()
    }

    /// Behind different remote shells, one name may mean two machines, whose queues must not be
    /// taken for each other's.
    fn is_ambiguous(&self, host: &str) -> bool {
        let has_host = |part: &&Part| part.shown.hosts.iter().any(|it| &*it.name == host);
        let parts = self.parts.iter().filter(has_host);
        let mut shells = parts.map(|part| &part.feed.connector().options().remote_shell);
        shells
            .next()
            .is_some_and(|first| shells.any(|shell| shell != first))
    }

    fn progress(&self) -> String {
        let line = |part: &Part| format!("{}: {}", part.name, part.progress);
        Vec::from_iter(self.parts.iter().map(line)).join("\n")
    }
}

impl Feed for CombinedFeed {
    type Frame = Frame;

    async fn wait(&mut self) -> Result<FeedEvent<Frame>, Error> {
        while !self.is_due() {
            let (at, event) = self.next_event().await;
            let part = &mut self.parts[at];
            match event? {
                FeedEvent::FrameReady => {
                    // Hosts that fail at once give frames early, which must not set the pace.
                    part.waiting.retain(|frame| frame.no_data.is_none());
                    part.waiting.extend(part.feed.finish(None));
                }
                FeedEvent::Update(Update::Progress(text)) if self.last.is_none() => {
                    part.progress = text;
                    return Ok(FeedEvent::Update(Update::Progress(self.progress())));
                }
                FeedEvent::Update(Update::Renamed(frame)) => match part.waiting.back_mut() {
                    Some(newest) => newest.reduced = frame,
                    None if part.is_repeated => {}
                    None => {
                        part.shown = frame;
                        return Ok(FeedEvent::Update(Update::Renamed(self.combine())));
                    }
                },
                FeedEvent::Update(_) => {}
            }
        }
        Ok(FeedEvent::FrameReady)
    }

    fn finish(&mut self, _: Option<String>) -> Option<FinishedFrame<Frame>> {
        if !self.is_due() {
            return None;
        }
        let mut causes = Vec::new();
        for part in &mut self.parts {
            let next = part.waiting.pop_front();
            part.is_repeated = next.is_none();
            part.shown = match &next {
                Some(frame) if self.purpose == Purpose::Screen => frame.reduced.clone(),
                Some(frame) => frame.whole.clone(),
                None => Arc::new(part.shown.repeated()),
            };
            causes.extend(next.and_then(|it| Some((part.name.clone(), it.no_data?))));
        }
        let is_empty = causes.len() == self.parts.len();
        let frame = self.combine();
        Some(FinishedFrame {
            whole: frame.clone(),
            reduced: frame,
            no_data: is_empty.then_some(NoData::FileSystemsFailed(causes)),
        })
    }

    fn connectors(&self) -> impl Iterator<Item = &Connector> {
        self.parts.iter().map(|part| part.feed.connector())
    }
}
