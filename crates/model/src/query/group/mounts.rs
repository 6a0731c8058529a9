//! Adds a frame's mounts to the rows: their traffic if the query uses mounts, and the metrics that
//! only clients have.

use super::{Grouper, Identity, Pass, Place};
use crate::load::Weight;
use crate::mount::{self, ClientLoad, Connection, FrameMount, Mount};
use crate::op::Op;
use crate::query::key::Key;
use crate::target::Kind;

impl<'a> Grouper<'a> {
    /// The mounts that the filters keep, each with its identity.
    pub(super) fn kept_mounts(&self) -> Vec<(&'a FrameMount, Identity<'a>)> {
        let identified = self.frame.mounts.iter().map(|entry| {
            let pod = entry.mount.pod.as_ref();
            let identity = Identity {
                pod: pod.map(|it| &*it.name),
                namespace: pod.and_then(|it| it.namespace.as_deref()),
                mount: Some(entry.mount.name()),
                ..self.resolver.client(&entry.mount.node)
            };
            (entry, identity)
        });
        identified
            .filter(|(entry, identity)| {
                self.passes(Key::is_who, |key| identity.get(key))
                    && self.passes(|key| key == Key::Fs, |_| Some(entry.mount.fs()))
            })
            .collect()
    }

    fn kept_connections(&self, mount: &'a Mount) -> Vec<(&'a Connection, Place<'a>)> {
        let placed = mount.connections.iter().map(|connection| {
            let server = mount::server_of(&connection.target, &self.frame.targets);
            let place = Place::of(&connection.target, server.map(AsRef::as_ref));
            (connection, place)
        });
        placed
            .filter(|(connection, place)| self.keeps_place(connection.target.kind(), *place))
            .collect()
    }

    pub(super) fn add_traffic_of_mounts(&mut self) {
        for (entry, identity) in self.kept_mounts() {
            for (connection, place) in self.kept_connections(&entry.mount) {
                let cell = &connection.cell;
                let weight = Weight::over(connection.span_s, entry.fresh);
                let ops = cell.ops.iter().map(|counted| counted.op);
                let share = (identity, &cell.who, place);
                self.put_share(share, ops, !entry.fresh, Pass::Everything, |load, keep| {
                    load.add_cell(cell, weight, keep)
                });
            }
        }
    }

    /// Adds the clients' own metrics to the rows. Returns their total, which includes idle rows.
    pub(super) fn add_client_loads(&mut self) -> ClientLoad {
        let by_op = self.query.uses(|key| key == Key::Op);
        let has_application =
            self.query.kind != Some(Kind::Mdt) && !self.query.uses(Key::splits_a_mount);
        let mut total = ClientLoad::default();
        for (entry, identity) in self.kept_mounts() {
            let (mount, fresh) = (&*entry.mount, entry.fresh);
            let mut add = |this: &mut Self,
                           place: Place<'a>,
                           op: Option<Op>,
                           span_s: Option<f64>,
                           more: &dyn Fn(&mut ClientLoad)| {
                let at = this.position(&identity, place, op);
                let row = &mut this.rows[at];
                row.is_stale |= !fresh;
                row.load.has_no_span |= span_s.is_none();
                more(row.client_load.get_or_insert_default());
                more(&mut total);
            };
            for (connection, place) in self.kept_connections(mount) {
                let span_s = connection.span_s;
                if !by_op {
                    add(self, place, None, span_s, &|load| {
                        load.add_connection(connection, fresh)
                    });
                }
                for timed in connection.round_trips.iter().filter(|_| by_op) {
                    if self.passes(|key| key == Key::Op, |_| Some(timed.op.name())) {
                        add(self, place, Some(timed.op), span_s, &|load| {
                            load.add_round_trips(timed, Weight::over(span_s, fresh))
                        });
                    }
                }
            }
            if has_application {
                let place = Place {
                    fs: Some(mount.fs()),
                    ..Place::default()
                };
                let counted = mount.application.as_ref();
                let span_s = counted.map_or(self.frame.span_s, |counted| counted.span_s);
                add(self, place, None, span_s, &|load| {
                    load.add_application(counted, fresh)
                });
            }
        }
        total
    }
}
