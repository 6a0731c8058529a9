//! Converts a view to a table: its columns, and the value in each.

use super::field::Field;
use super::key::Key;
use super::latency_source::LatencySource;
use super::row::{Row, Sort};
use super::view::View;
use crate::frame::Frame;
use crate::host_role::HostRole;
use crate::hostlist;
use crate::load::Amount;
use crate::mount::{self, ApplicationLoad, ClientLoad};
use crate::series::{ColumnGroup, Series};
use crate::status::TargetStatus;
use crate::table::{Column, Table, Value};

/// Builds a table with these fields for every row of the view.
pub fn table(frame: &Frame, view: &View, fields: &[Field]) -> Table {
    Table {
        columns: fields.iter().map(|field| field.column(view)).collect(),
        rows: view
            .rows
            .iter()
            .map(|row| {
                fields
                    .iter()
                    .map(|field| field.value(frame, view, row))
                    .collect()
            })
            .collect(),
    }
}

impl Field {
    /// Every field of a view by these keys. It depends on nothing else, so columns never move.
    pub(super) fn all(by: &[Key]) -> Vec<Self> {
        let mut fields: Vec<Self> = (0..by.len()).map(Self::Key).collect();
        for (at, key) in by.iter().enumerate() {
            match key {
                Key::Client | Key::User | Key::Mount => fields.push(Self::Name(at)),
                Key::Job => fields.extend([
                    Self::JobUser,
                    Self::Name(at),
                    Self::JobAccount,
                    Self::JobNodes,
                ]),
                _ => {}
            }
        }
        if by == [Key::Target] {
            fields.push(Self::TargetServer);
        }
        fields.extend([
            Self::Write,
            Self::Read,
            Self::Req,
            Self::Lock,
            Self::Share,
            Self::Size,
            Self::Latency,
            Self::RoundTrip,
        ]);
        if !by.iter().any(|key| key.splits_a_mount()) {
            fields.extend([
                Self::ApplicationWrite,
                Self::ApplicationRead,
                Self::CacheShare,
                Self::ReadAheadHits,
            ]);
        }
        if !by.contains(&Key::Op) {
            fields.extend([Self::InFlight, Self::Dirty]);
        }
        if matches!(by, [Key::Target | Key::Server]) {
            fields.extend(Self::of_group(ColumnGroup::Latency));
            fields.extend([Self::Fill, Self::Inodes]);
            fields.extend(Self::of_group(ColumnGroup::Queue));
            fields.push(Self::State);
            fields.extend(Self::of_group(ColumnGroup::Detail));
        }
        fields.extend([Self::Note, Self::TopOps]);
        fields
    }

    /// Whether hosts of this role can measure it.
    pub fn is_known_on(self, role: HostRole) -> bool {
        match self {
            Self::Latency | Self::Series(_) | Self::Fill | Self::Inodes | Self::State => {
                role == HostRole::Servers
            }
            Self::RoundTrip
            | Self::ApplicationWrite
            | Self::ApplicationRead
            | Self::CacheShare
            | Self::ReadAheadHits
            | Self::InFlight
            | Self::Dirty => role == HostRole::Clients,
            _ => true,
        }
    }

    /// The columns of the catalogue's series that are in one group.
    pub fn of_group(group: ColumnGroup) -> impl Iterator<Item = Self> {
        let columns = Series::columns().filter(move |(_, column)| column.group == group);
        columns.map(|(series, _)| Self::Series(series))
    }

    /// Whether it is text that many rows lack. A table may omit it if all rows lack it.
    pub fn is_optional(self) -> bool {
        matches!(
            self,
            Self::Name(_) | Self::JobUser | Self::JobAccount | Self::JobNodes | Self::Note
        )
    }

    /// The order that sorts by this field. `None` if rows cannot be sorted by it.
    pub fn sort(self) -> Option<Sort> {
        Some(match self {
            Self::Key(0) => Sort::Name,
            Self::Write => Sort::Write,
            Self::Read => Sort::Read,
            Self::Req => Sort::Req,
            Self::Lock => Sort::Lock,
            Self::Size => Sort::Size,
            Self::Latency | Self::RoundTrip => Sort::Latency,
            // A share follows the order, whichever that is.
            Self::Share => return None,
            _ => Sort::Column(self),
        })
    }

    /// Its CSV name, title and unit in this view.
    pub fn column(self, view: &View) -> Column {
        let (name, title, unit) = self.heading(&view.by);
        let (name, title) = match (self, view.counts_only()) {
            (Self::Key(_), _) => return Column::new(name, title.to_uppercase(), unit),
            (Self::Write, true) => ("write_bytes", "WRITE(MB)"),
            (Self::Read, true) => ("read_bytes", "READ(MB)"),
            (Self::Req, true) => ("req", "REQ"),
            (Self::Lock, true) => ("lock", "LOCK"),
            (Self::ApplicationWrite, true) => ("app_write_bytes", title),
            (Self::ApplicationRead, true) => ("app_read_bytes", title),
            (Self::Latency, _) if view.latency == LatencySource::Handler => (name, "HANDLER"),
            _ => (name, title),
        };
        Column::new(name, title, unit)
    }

    /// Its value in one row of the view.
    pub fn value(self, frame: &Frame, view: &View, row: &Row) -> Value {
        let job = || view.scheduled_job(frame, row);
        let words = |text: Option<&str>| Value::from(text.unwrap_or(""));
        let amount =
            |amount: Option<Amount>| Value::from(amount.and_then(|amount| view.shown(row, amount)));
        let own = row.client_load.as_deref();
        let application = own.and_then(ClientLoad::application);
        let is_idle = |amount: fn(ApplicationLoad) -> Option<Amount>| {
            application
                .and_then(amount)
                .is_some_and(|it| it.rate == 0.0)
        };
        match self {
            Self::Key(at) => view.key_text(row, at).into(),
            Self::Name(at) => words(view.name(frame, row, at)),
            Self::JobUser => words(view.job_user(frame, row)),
            Self::JobAccount => words(job().and_then(|job| job.account.as_deref())),
            Self::JobNodes => job()
                .map_or(String::new(), |job| hostlist::fold(&job.nodes))
                .into(),
            Self::TargetServer => view
                .targets(frame, row)
                .next()
                .map(|status| status.server.as_ref())
                .filter(|server| !server.is_empty())
                .into(),
            Self::Write => amount(Some(row.load.write_bytes)),
            Self::Read => amount(Some(row.load.read_bytes)),
            Self::Req => amount(Some(row.load.requests())),
            Self::Lock => amount(row.locks()),
            Self::Share => view.share(row).into(),
            // With no request there is no mean, which is not the same as not knowing it.
            Self::Size if !row.unmeasured && row.load.bytes().rate == 0.0 => "-".into(),
            Self::Latency if !row.unmeasured && row.load.requests().rate == 0.0 => "-".into(),
            Self::Size => row.load.mean_request_bytes().into(),
            Self::Latency => view.latency_cell(row),
            Self::Series(series) => view.series_owners(frame, row).cell(series, row),
            Self::RoundTrip
                if own.is_some_and(|own| own.rpcs.rate == 0.0) && row.load.ops.is_empty() =>
            {
                "-".into()
            }
            Self::RoundTrip => row.round_trip_us().into(),
            Self::ApplicationWrite => amount(application.map(|it| it.write_bytes)),
            Self::ApplicationRead => amount(application.map(|it| it.read_bytes)),
            Self::CacheShare if is_idle(|it| Some(it.read_bytes)) => "-".into(),
            Self::CacheShare => application.and_then(|it| it.cache_share()).into(),
            Self::ReadAheadHits if is_idle(|it| it.read_ahead.map(|[a, b]| a.plus(b))) => {
                "-".into()
            }
            Self::ReadAheadHits => application.and_then(|it| it.read_ahead_hit_share()).into(),
            Self::InFlight => mount::details::in_flight(own.and_then(|own| own.in_flight)),
            Self::Dirty if own.is_some_and(|own| !own.has_osts()) => "-".into(),
            Self::Dirty => own.and_then(ClientLoad::dirty_bytes).into(),
            Self::Fill => TargetStatus::fill(view.targets(frame, row)).into(),
            Self::Inodes => TargetStatus::inode_use(view.targets(frame, row)).into(),
            Self::State => view.state(frame, row).into(),
            Self::TopOps => view.top_ops(row).into(),
            Self::Note => row.note().into(),
        }
    }
}

impl View {
    /// The fields for this view's keys that its hosts can measure.
    pub fn fields(&self) -> Vec<Field> {
        let mut fields = Field::all(&self.by);
        fields.retain(|field| field.is_known_on(self.measured_on));
        fields
    }
}
