//! Live frames of node metrics.

use std::sync::Arc;

use lltop_collect::driver::Driver;
use lltop_collect::live::{self, NodeOptions};
use lltop_model::node::NodeFrame;
use lltop_transport::Connector;

use crate::error::Error;
use crate::no_data::NoData;
use crate::purpose::Purpose;
use crate::run::{Feed, FeedEvent, FinishedFrame};

/// The feed of `lltop nodes`.
pub struct NodeFeed {
    driver: Driver<NodeFrame>,
    connector: Connector,
    waiting: Option<NodeFrame>,
}

impl NodeFeed {
    /// Starts reading. Call it inside the runtime.
    pub fn start(connector: &Connector, plan: &NodeOptions, purpose: Purpose) -> Self {
        tracing::info!(nodes = plan.hosts.len(), interval = ?plan.interval, "reading nodes");
        Self {
            driver: live::nodes(connector, plan, purpose.first_frame()),
            connector: connector.clone(),
            waiting: None,
        }
    }
}

impl Feed for NodeFeed {
    type Frame = NodeFrame;

    async fn wait(&mut self) -> Result<FeedEvent<NodeFrame>, Error> {
        self.waiting = Some(self.driver.next_frame().await);
        Ok(FeedEvent::FrameReady)
    }

    fn finish(&mut self, note: Option<String>) -> Option<FinishedFrame<NodeFrame>> {
        let mut frame = self.waiting.take()?;
        let is_empty = frame.nodes.iter().all(|node| node.sample.is_none());
        let no_data = is_empty.then(|| NoData::NodesFailed {
            causes: frame.causes(&[]).iter().map(ToString::to_string).collect(),
        });
        frame.problem = note;
        let frame = Arc::new(frame);
        Some(FinishedFrame {
            whole: frame.clone(),
            reduced: frame,
            no_data,
        })
    }

    fn connectors(&self) -> impl Iterator<Item = &Connector> {
        std::iter::once(&self.connector)
    }
}
