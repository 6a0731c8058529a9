//! Live frames of nodes: collected and recorded.

use std::sync::Arc;

use anyhow::bail;
use lltop_collect::nodes::{NodeFeed, Plan};
use lltop_model::node::NodeFrame;
use lltop_transport::Connector;

use super::recorder::Recorder;
use super::{Feed, Purpose, Update};

const MAX_CAUSES: usize = 5;

pub struct NodeFrames<'a> {
    feed: NodeFeed,
    recorder: Option<&'a mut Recorder<NodeFrame>>,
    purpose: Purpose,
    has_started: bool,
}

impl<'a> NodeFrames<'a> {
    /// Call it inside the runtime.
    pub fn start(
        connector: &Connector,
        plan: &Plan,
        recorder: Option<&'a mut Recorder<NodeFrame>>,
        purpose: Purpose,
    ) -> Self {
        Self {
            feed: NodeFeed::start(connector, plan, purpose.start()),
            recorder,
            purpose,
            has_started: false,
        }
    }
}

impl Feed<NodeFrame> for NodeFrames<'_> {
    async fn next_update(&mut self) -> anyhow::Result<Update<NodeFrame>> {
        let mut frame = self.feed.next().await;
        if !self.has_started && frame.nodes.iter().all(|node| node.sample.is_none()) {
            let causes = frame.causes(&[]);
            let causes = Vec::from_iter(causes.iter().take(MAX_CAUSES).map(ToString::to_string));
            bail!(
                "no node answered; check that `ssh NODE true` works\n{}",
                causes.join("\n")
            );
        }
        self.has_started = true;
        let recorder = self.recorder.as_mut();
        frame.trouble = recorder.and_then(|it| it.trouble(self.purpose));
        let frame = Arc::new(frame);
        if let Some(recorder) = &self.recorder {
            recorder.record(frame.clone());
        }
        Ok(Update::Frame(frame))
    }
}
