//! Opens a recording of load or of nodes, and reports its problems to the user.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indicatif::{ProgressBar, ProgressFinish};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use lltop_model::frame::Frame;
use lltop_model::node::{NodeFrame, Subsystem};
use lltop_model::observation::{CollectionEvidence, Observation};
use lltop_model::timeline::{LoadError, Mark, Timeline};
use lltop_model::when::Period;
use lltop_store::{ProblemId, Reading, Recording, Subject};

use crate::error::Error;
use crate::load::NameOptions;
use crate::warning::warn;

pub(super) const MAX_WARNINGS: usize = 20;
const ONLY_ROLLUPS: &str = "where samples have been deleted, `lltop replay --summary` and `lltop report` read their roll-ups";

/// A kind of frame that can carry a note about its recording.
pub trait Replayed: Subject + Clone {
    /// Adds a note that the screen shows above the frame.
    fn annotate(&mut self, note: String);
}

impl Replayed for Frame {
    fn annotate(&mut self, note: String) {
        let evidence = CollectionEvidence::RecordingProblem { cause: note };
        self.notices.push(Observation::collection(evidence));
    }
}

impl Replayed for NodeFrame {
    fn annotate(&mut self, note: String) {
        self.problem = Some(note);
    }
}

/// An open recording, as a [`Timeline`].
pub struct Recorded<F> {
    recording: Recording<F>,
    /// What the flags change in each frame.
    adjust: Box<dyn Fn(&mut F) + Send>,
    /// Counts the frames that are loaded. It is hidden unless a command shows it.
    pub progress: ProgressBar,
    /// A screen hides stderr, so there a problem is put in every frame's notes.
    is_on_screen: bool,
    note: Option<String>,
    reported: BTreeSet<ProblemId>,
    was_stalled: bool,
}

impl Recorded<Frame> {
    /// Applies `--numeric` and `--jobid-format`.
    pub fn named_by(self, names: &NameOptions) -> Self {
        let (is_numeric, formats) = (names.is_numeric, names.jobid_formats.clone());
        let adjust = Box::new(move |frame: &mut Frame| {
            if is_numeric {
                frame.forget_names();
            }
            if !formats.is_empty() {
                let names = Arc::make_mut(&mut frame.names);
                names.jobid_formats.clone_from(&formats);
            }
        });
        Self { adjust, ..self }
    }
}

impl Recorded<NodeFrame> {
    /// The sources of frames spread over the recording, which may hold several different runs.
    pub fn sources(&mut self) -> Vec<Subsystem> {
        let positions = self.positions();
        let step = positions.len() / 16 + 1;
        let spread = positions.clone().step_by(step).chain(positions.last());
        let mut sources = Vec::new();
        for frame in spread.filter_map(|position| self.load(position).ok()) {
            for source in frame.sources.iter() {
                if !sources.contains(source) {
                    sources.push(*source);
                }
            }
        }
        sources
    }
}

impl<F: Replayed> Recorded<F> {
    /// Opens the frames within `period`, and warns of what is missing.
    pub fn open(paths: &[PathBuf], period: Period, follow: bool) -> Result<Self, Error> {
        let zone = TimeZone::system();
        let reading = Reading {
            period,
            follow,
            zone,
        };
        let bar = progress_bar(0);
        let mut recording = Recording::open(paths, reading, |done, files| {
            bar.set_length(files as u64);
            bar.set_position(done as u64);
        })
        .map_err(|error| match &error {
            lltop_store::Error::NoRecording(path) if lltop_store::has_rollups(path) => {
                Error::EmptyRecording(format!("{} has no samples; {ONLY_ROLLUPS}", path.display()))
            }
            _ => error.into(),
        })?;
        drop(bar);
        if !follow && let Some(why) = why_unreadable(&mut recording) {
            return Err(Error::UnreadableFrames(Some(why)));
        }
        let problems = recording.problems();
        if recording.positions().is_empty() && !follow {
            let topics = lltop_store::topics(paths);
            return Err(
                match topics.first().filter(|_| !topics.contains(F::TOPIC)) {
                    Some(topic) => Error::WrongTopic {
                        found: topic.to_string(),
                        wanted: F::TOPIC,
                    },
                    None if paths.iter().any(|path| lltop_store::has_rollups(path)) => {
                        Error::EmptyRecording(format!("{}; {ONLY_ROLLUPS}", recording.why_empty()))
                    }
                    None => Error::EmptyRecording(match problems.first() {
                        Some(problem) => format!("{}; {problem}", recording.why_empty()),
                        None => recording.why_empty(),
                    }),
                },
            );
        }
        tracing::info!(
            topic = F::TOPIC,
            frames = recording.positions().len(),
            follow,
            "opened the recording"
        );
        problems.iter().take(MAX_WARNINGS).for_each(warn);
        if problems.len() > MAX_WARNINGS {
            warn(format_args!(
                "and {} more problems; use --from and --to to shorten the list",
                problems.len() - MAX_WARNINGS
            ));
        }
        let mut recorded = Self {
            recording,
            adjust: Box::new(|_| {}),
            progress: ProgressBar::hidden(),
            is_on_screen: false,
            note: None,
            reported: problems.iter().map(|problem| problem.id.clone()).collect(),
            was_stalled: false,
        };
        recorded.report_stall();
        Ok(recorded)
    }

    /// From now on, problems appear above the frame instead of as warnings.
    pub fn use_screen(&mut self) {
        let problems = self.problems();
        self.is_on_screen = true;
        self.note = problems.first().map(|first| match problems.len() - 1 {
            0 => first.clone(),
            more => format!("{first} (+{more} more, on stderr)"),
        });
    }

    fn report_new_problems(&mut self) {
        for problem in self.recording.problems() {
            match (self.reported.insert(problem.id.clone()), self.is_on_screen) {
                (false, _) => {}
                (true, false) => warn(problem),
                (true, true) => self.note = Some(problem.to_string()),
            }
        }
    }

    /// Warns when new frames stop arriving. A screen shows that by itself.
    fn report_stall(&mut self) {
        let is_stalled = self.is_stalled();
        let is_new = is_stalled && !self.was_stalled && !self.is_on_screen;
        self.was_stalled = is_stalled;
        let newest = self.positions().next_back().and_then(|at| self.mark(at));
        if is_new && let Some(time) = newest.and_then(|mark| mark.time) {
            let time = lltop_model::when::show(time, &TimeZone::system());
            warn(format_args!(
                "the newest frame is from {time}; is the recorder running?"
            ));
        }
    }

    fn problems(&self) -> Vec<String> {
        self.recording
            .problems()
            .iter()
            .map(ToString::to_string)
            .collect()
    }
}

/// When the newest frame of load in `directory` began, if a recorder is writing there now and can
/// read its servers.
pub fn newest_live_frame(directory: &Path) -> Option<Timestamp> {
    let reading = Reading {
        period: Period {
            from: Timestamp::now()
                .checked_sub(SignedDuration::from_hours(1))
                .ok(),
            to: None,
        },
        follow: true,
        zone: TimeZone::system(),
    };
    let mut recording =
        Recording::<Frame>::open(&[directory.to_owned()], reading, |_, _| {}).ok()?;
    let frame = recording.load(recording.positions().next_back()?).ok()?;
    let is_live = !recording.is_stalled() && !frame.targets.is_empty();
    frame.timing().start().filter(|_| is_live)
}

/// The error of the first frame, if there are frames and none of them can be read.
fn why_unreadable<F: Subject>(recording: &mut Recording<F>) -> Option<LoadError> {
    let mut first = None;
    for position in recording.positions() {
        first.get_or_insert(recording.load(position).err()?);
    }
    first
}

/// A progress bar that is drawn only if standard error is a terminal.
pub fn progress_bar(length: usize) -> ProgressBar {
    ProgressBar::new(length as u64).with_finish(ProgressFinish::AndClear)
}

impl<F: Replayed> Timeline<F> for Recorded<F> {
    fn refresh(&mut self) -> bool {
        let has_grown = self.recording.refresh();
        self.report_new_problems();
        self.report_stall();
        has_grown
    }

    fn is_stalled(&self) -> bool {
        self.recording.is_stalled()
    }

    fn positions(&self) -> Range<usize> {
        self.recording.positions()
    }

    fn mark(&self, position: usize) -> Option<Mark> {
        self.recording.mark(position)
    }

    fn load(&mut self, position: usize) -> Result<Arc<F>, LoadError> {
        self.progress.inc(1);
        let mut loaded = self.recording.load(position)?;
        let frame = Arc::make_mut(&mut loaded);
        (self.adjust)(frame);
        if let Some(note) = &self.note {
            frame.annotate(note.clone());
        }
        Ok(loaded)
    }
}
