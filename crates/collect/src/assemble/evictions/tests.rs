use super::*;
use lltop_model::status::{HostStatus, Recovery};

const EVICTED: Change = Change::Evicted { clients: 1 };
const DROPPED: Change = Change::Dropped { connections: 1 };

fn status(name: &str, evictions: u64, exports: u64) -> TargetStatus {
    TargetStatus {
        series: lltop_model::series::SeriesSet::default()
            .with(Series::Evictions, evictions)
            .with(Series::Exports, exports),
        ..TargetStatus::new(Target::new(format!("fs-{name}")), "server".into())
    }
}

fn with_recovery(status: TargetStatus, word: &str, evicted: u64) -> TargetStatus {
    let recovery = Recovery {
        status: word.into(),
        connected_clients: None,
        completed_clients: None,
        expected_clients: None,
        evicted_clients: Some(evicted),
        remaining_s: None,
    };
    TargetStatus {
        recovery: Some(recovery),
        ..status
    }
}

/// An OST to which one MDT is connected.
struct Site {
    evictions: Evictions,
    ost: TargetStatus,
    mdt: Option<TargetStatus>,
    missing: Vec<Target>,
}

impl Site {
    fn new(mdt: Option<TargetStatus>) -> Self {
        let (evictions, ost, missing) =
            (Evictions::default(), status("OST0000", 5, 10), Vec::new());
        let mut site = Self {
            evictions,
            ost,
            mdt,
            missing,
        };
        site.read_uuids(Some("192.0.2.10@tcp"));
        assert_eq!(site.frame(0.0), []);
        site
    }

    fn read_uuids(&mut self, mds: Option<&str>) {
        let connection = |nid: &str| ServerConnection {
            nid: nid.into(),
            uuid: "fs-MDT0000-mdtlov_UUID".into(),
        };
        let connections = BTreeSet::from_iter(mds.map(connection));
        self.evictions
            .note_connections([(self.ost.target.clone(), connections)].into());
    }

    fn report(&mut self, ost: TargetStatus) -> &mut Self {
        self.evictions.compare(&self.ost, &ost, false);
        self.ost = ost;
        self
    }

    fn frame(&mut self, now_s: f64) -> Vec<Change> {
        let frame = Frame {
            hosts: vec![HostStatus::new("server".into(), State::Ok)],
            targets: self.mdt.iter().chain([&self.ost]).cloned().collect(),
            missing_targets: self.missing.clone(),
            ..Frame::default()
        };
        let changes = self.evictions.changes(&frame, now_s, true);
        changes.into_iter().map(|(_, change)| change).collect()
    }
}

fn mdt() -> TargetStatus {
    status("MDT0000", 0, 10)
}

#[test]
fn beside_steady_servers_a_client_is_evicted_even_if_it_reconnects_at_once() {
    let mut site = Site::new(Some(mdt()));
    assert_eq!(site.report(status("OST0000", 6, 10)).frame(10.0), [EVICTED]);
    assert_eq!(site.frame(20.0), []);
}

#[test]
fn a_dead_or_restarted_mdt_accounts_for_one_connection_and_only_for_a_while() {
    let mut site = Site::new(Some(mdt()));
    (site.mdt, site.missing) = (None, vec![mdt().target]);
    assert_eq!(site.report(status("OST0000", 6, 9)).frame(10.0), [DROPPED]);
    (site.mdt, site.missing) = (Some(mdt()), Vec::new());
    assert_eq!(
        site.report(status("OST0000", 8, 9)).frame(20.0),
        [DROPPED, EVICTED]
    );
    assert_eq!(site.report(status("OST0000", 9, 9)).frame(200.0), [EVICTED]);
}

#[test]
fn a_failover_between_two_frames_accounts_for_a_later_rise() {
    let mut site = Site::new(Some(mdt()));
    site.evictions.compare(&mdt(), &mdt(), true);
    assert_eq!(site.frame(60.0), []);
    assert_eq!(
        site.report(status("OST0000", 6, 10)).frame(120.0),
        [DROPPED]
    );
}

#[test]
fn with_the_mdt_out_of_view_the_uuids_decide() {
    for (mds, expected) in [
        (Some("192.0.2.10@tcp"), EVICTED),
        (Some("192.0.2.11@tcp"), DROPPED),
        (None, DROPPED),
    ] {
        let mut site = Site::new(None);
        assert_eq!(site.report(status("OST0000", 6, 9)).frame(10.0), []);
        site.read_uuids(mds);
        assert_eq!(site.frame(20.0), [expected]);
    }
    // An MDS that restarts at the same address leaves the same uuids and as many exports.
    assert_eq!(
        Site::new(None).report(status("OST0000", 6, 10)).frame(10.0),
        [DROPPED]
    );
    let mut unread = Site::new(None);
    unread.report(status("OST0000", 6, 9));
    assert_eq!(
        [10.0, 20.0, 30.0].map(|now_s| unread.frame(now_s)).concat(),
        [DROPPED]
    );
}

#[test]
fn a_client_that_a_recovery_evicts_counts_once() {
    let mut site = Site::new(Some(with_recovery(mdt(), "RECOVERING", 0)));
    let steps = [
        ("RECOVERING", 0, 0),
        ("RECOVERING", 1, 0),
        ("COMPLETE", 1, 1),
        ("COMPLETE", 1, 1),
    ];
    let changes = steps.map(|(word, all, evicted)| {
        site.report(with_recovery(status("OST0000", all, 9), word, evicted))
            .frame(10.0)
    });
    assert_eq!(changes.concat(), [EVICTED]);
}

#[test]
fn a_connection_names_the_target_that_made_it() {
    for (uuid, peer) in [
        ("a-b-MDT0000-lwp-OST0001_UUID", "a-b-OST0001"),
        ("a-b-MDT0001-mdtlov_UUID", "a-b-MDT0001"),
    ] {
        let connection = ServerConnection {
            nid: "0@lo".into(),
            uuid: uuid.into(),
        };
        assert_eq!(connection.peer().name(), peer);
    }
}
