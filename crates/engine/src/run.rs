//! The one loop of every live run: open the hosts, pass frames on, record them, and close.

use std::io;
use std::num::NonZeroU64;
use std::sync::Arc;

use lltop_store::Subject;
use lltop_transport::Connector;

use crate::error::Error;
use crate::no_data::NoData;
use crate::purpose::Purpose;
use crate::recorder::{Recorder, RecorderOptions};
use crate::{memory, runtime};

/// A supply of live frames of one kind.
pub trait Feed {
    /// Lustre load or node metrics.
    type Frame: Subject;

    /// Waits until something happens. If it is cancelled, no frame is lost.
    fn wait(&mut self) -> impl Future<Output = Result<FeedEvent<Self::Frame>, Error>>;

    /// Finishes the oldest waiting frame, if any: resolves its names, runs the rules and adds
    /// `note`.
    fn finish(&mut self, note: Option<String>) -> Option<FinishedFrame<Self::Frame>>;

    /// The connectors whose children must be ended with the run.
    fn connectors(&self) -> impl Iterator<Item = &Connector>;
}

/// What a [`Feed`] waited for.
pub enum FeedEvent<F> {
    /// [`Feed::finish`] has a frame to give.
    FrameReady,
    /// Something for the screen, which is passed on as it is.
    Update(Update<F>),
}

/// A frame with its names and findings.
pub struct FinishedFrame<F> {
    /// With every detail.
    pub whole: Arc<F>,
    /// The same frame or a smaller one, of which many may be kept within the memory limit.
    pub reduced: Arc<F>,
    /// Why it is empty, if it is.
    pub no_data: Option<NoData>,
}

/// What a [`Consumer`] is given.
pub enum Update<F> {
    /// The next frame, and why it is empty, if it is.
    Frame(Arc<F>, Option<NoData>),
    /// The last frame again, with names that have arrived since. Only a screen gets these.
    Renamed(Arc<F>),
    /// What is happening before the first frame. Only a screen gets these.
    Progress(String),
}

/// Where the frames of a live run go: a screen, standard output or the exporter.
pub trait Consumer<F>: Sized {
    /// Takes one update. The feed is not polled meanwhile.
    fn accept(&mut self, update: Update<F>) -> impl Future<Output = io::Result<()>>;

    /// Ready when the consumer wants no more, as when the user quits. It must be safe to cancel.
    fn closed(&mut self) -> impl Future<Output = ()> {
        std::future::pending()
    }

    /// Cleans up, however the run has ended.
    fn finish(self) -> impl Future<Output = io::Result<()>> {
        async { Ok(()) }
    }
}

/// The settings of the loop itself.
pub struct RunOptions {
    /// What the consumer does with the frames.
    pub purpose: Purpose,
    /// Stop after this many frames.
    pub count: Option<NonZeroU64>,
    /// Also record every frame.
    pub recorder: Option<RecorderOptions>,
}

/// Why the loop ended without an error.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum StopReason {
    CountReached,
    ConsumerClosed,
    Signal,
}

/// Runs until a signal, the consumer, the count or an error ends it. No child process outlives it.
///
/// `open` and `start` are called inside the runtime, after the signal handlers are in place.
pub fn run<S: Feed, C: Consumer<S::Frame>, E: From<Error> + From<io::Error>>(
    options: RunOptions,
    open: impl AsyncFnOnce(Purpose) -> Result<S, Error>,
    start: impl AsyncFnOnce(&S) -> Result<C, E>,
) -> Result<(), E> {
    runtime::block_on(async { run_until(runtime::stop_signal()?, options, open, start).await })
}

async fn run_until<S: Feed, C: Consumer<S::Frame>, E: From<Error>>(
    stop: impl Future<Output = ()>,
    options: RunOptions,
    open: impl AsyncFnOnce(Purpose) -> Result<S, Error>,
    start: impl AsyncFnOnce(&S) -> Result<C, E>,
) -> Result<(), E> {
    let mut stop = std::pin::pin!(stop);
    let recorder = options.recorder.map(Recorder::start).transpose()?;
    let feed = tokio::select! {
        feed = open(options.purpose) => feed?,
        () = &mut stop => return Ok(()),
    };
    let mut run = LiveRun {
        feed,
        recorder,
        purpose: options.purpose,
        frames: 0,
    };
    let ending = async {
        let mut consumer = start(&run.feed).await?;
        let ending = tokio::select! {
            ending = run.pass_frames(&mut consumer, options.count) => ending,
            error = memory::exhausted() => Err(error),
            () = stop => Ok(StopReason::Signal),
        };
        consumer.finish().await.map_err(Error::Io)?;
        Ok::<_, E>(ending?)
    };
    let ending = ending.await;
    let closed = run.close(ending.as_ref().ok().copied()).await;
    ending?;
    Ok(closed?)
}

struct LiveRun<S: Feed> {
    feed: S,
    recorder: Option<Recorder<S::Frame>>,
    purpose: Purpose,
    /// How many have been finished.
    frames: u64,
}

impl<S: Feed> LiveRun<S> {
    async fn pass_frames(
        &mut self,
        consumer: &mut impl Consumer<S::Frame>,
        count: Option<NonZeroU64>,
    ) -> Result<StopReason, Error> {
        while count.is_none_or(|count| self.frames < count.get()) {
            let event = tokio::select! {
                event = self.feed.wait() => event?,
                () = consumer.closed() => return Ok(StopReason::ConsumerClosed),
            };
            let update = match event {
                FeedEvent::Update(update) => update,
                FeedEvent::FrameReady => match self.finish_frame() {
                    Some(frame) => self.update_for(frame)?,
                    None => continue,
                },
            };
            consumer.accept(update).await?;
        }
        Ok(StopReason::CountReached)
    }

    /// Finishes and records the oldest frame that is waiting.
    fn finish_frame(&mut self) -> Option<FinishedFrame<S::Frame>> {
        let recorder = self.recorder.as_mut();
        let frame = (self.feed).finish(recorder.and_then(|it| it.problem(self.purpose)))?;
        self.frames += 1;
        let is_empty = frame.no_data.is_some();
        tracing::debug!(number = self.frames, is_empty, "finished a frame");
        // An empty first frame ends most runs, and a service would leave a file at each restart.
        if let Some(recorder) = &mut self.recorder
            && (self.frames > 1 || !is_empty)
        {
            recorder.record(frame.reduced.clone());
        }
        Some(frame)
    }

    /// Fails if the run begins with nothing to read. Later, that is only an empty frame.
    fn update_for(&self, frame: FinishedFrame<S::Frame>) -> Result<Update<S::Frame>, NoData> {
        match frame.no_data {
            Some(why) if self.frames == 1 && self.purpose != Purpose::Exporter => Err(why),
            why if self.purpose == Purpose::Screen => Ok(Update::Frame(frame.reduced, why)),
            why => Ok(Update::Frame(frame.whole, why)),
        }
    }

    /// `ending` is `None` after an error.
    async fn close(mut self, ending: Option<StopReason>) -> Result<(), Error> {
        // Frames that still wait for the scheduler must not be missing from a recording.
        if self.recorder.is_some() && ending != Some(StopReason::CountReached) {
            while self.finish_frame().is_some() {}
        }
        tracing::info!(frames = self.frames, ?ending, "closing the connections");
        // The feed is dropped afterwards, so that each child is ended in an orderly way.
        for connector in self.feed.connectors() {
            runtime::disconnect(connector).await;
        }
        self.recorder.map_or(Ok(()), Recorder::finish)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use lltop_model::frame::Frame;
    use lltop_model::timeline::Timeline;
    use lltop_store::{Options, Reading, Recording};

    use super::*;
    use crate::recorder::OnLoss;

    /// Makes a frame each second, and keeps the newest one waiting, as a slow scheduler does.
    struct Ticker {
        connector: Connector,
        made: i64,
        finished: i64,
        is_empty: bool,
    }

    impl Feed for Ticker {
        type Frame = Frame;

        async fn wait(&mut self) -> Result<FeedEvent<Frame>, Error> {
            while self.made - self.finished < 2 {
                tokio::time::sleep(Duration::from_secs(1)).await;
                self.made += 1;
            }
            Ok(FeedEvent::FrameReady)
        }

        fn finish(&mut self, _: Option<String>) -> Option<FinishedFrame<Frame>> {
            if self.finished == self.made {
                return None;
            }
            self.finished += 1;
            let frame = Arc::new(Frame {
                time: jiff::Timestamp::from_second(1_800_000_000 + self.finished).ok(),
                ..Frame::default()
            });
            Some(FinishedFrame {
                whole: frame.clone(),
                reduced: frame,
                no_data: self
                    .is_empty
                    .then(|| NoData::NodesFailed { causes: Vec::new() }),
            })
        }

        fn connectors(&self) -> impl Iterator<Item = &Connector> {
            std::iter::once(&self.connector)
        }
    }

    impl Consumer<Frame> for &mut usize {
        async fn accept(&mut self, _: Update<Frame>) -> io::Result<()> {
            **self += 1;
            Ok(())
        }
    }

    /// The numbers of frames consumed and recorded by a run that gets a signal after 5.5 s.
    async fn frames(purpose: Purpose, count: u64, is_empty: bool) -> Result<(usize, usize), Error> {
        let directory = tempfile::tempdir().unwrap();
        let options = RunOptions {
            purpose,
            count: NonZeroU64::new(count),
            recorder: Some(RecorderOptions {
                makes_rollups: false,
                store: Options::new(directory.path().to_owned()),
                on_loss: OnLoss::Fail,
            }),
        };
        let ticker = Ticker {
            connector: Connector::new(Default::default()),
            made: 0,
            finished: 0,
            is_empty,
        };
        let (stop, mut consumed) = (tokio::time::sleep(Duration::from_millis(5500)), 0);
        let consumer = Ok::<_, Error>(&mut consumed);
        run_until(stop, options, async |_| Ok(ticker), async move |_| consumer).await?;
        let paths = [directory.path().to_owned()];
        let recording = Recording::<Frame>::open(&paths, Reading::default(), |_, _| {})?;
        Ok((consumed, recording.positions().len()))
    }

    #[tokio::test(start_paused = true)]
    async fn a_waiting_frame_is_recorded_after_a_signal_but_not_beyond_the_count() {
        assert_eq!(frames(Purpose::BatchByJob, 0, false).await.unwrap(), (4, 5));
        assert_eq!(frames(Purpose::BatchByJob, 2, false).await.unwrap(), (2, 2));
    }

    #[tokio::test(start_paused = true)]
    async fn only_the_exporter_outlives_an_empty_first_frame_and_does_not_record_it() {
        let error = frames(Purpose::Screen, 3, true).await.unwrap_err();
        assert!(matches!(error, Error::NoData(_)), "{error}");
        assert_eq!(frames(Purpose::Exporter, 3, true).await.unwrap(), (3, 2));
    }
}
