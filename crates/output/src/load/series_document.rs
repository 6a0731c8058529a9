//! The parts of the load JSON whose fields come from the catalogue of series.

use std::borrow::Cow;

use lltop_model::query::SeriesOwners;
use lltop_model::series::{
    ColumnGroup, Owner, Param, Samples, Series, SeriesSet, SeriesValue, Summary,
};
use lltop_model::status::{HostStatus, Service};
use lltop_model::table;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The columns of all series, for a row by target or by server.
#[derive(Serialize)]
pub struct RowColumns(Map<String, Value>);

/// The columns of the series of a server's services.
#[derive(Serialize)]
pub struct ServerColumns(Map<String, Value>);

/// The known series of one target, by name.
#[derive(Serialize)]
pub struct TargetSeries(Map<String, Value>);

/// The known series of one service, by name.
#[derive(Serialize)]
pub struct ServiceSeries(Map<String, Value>);

/// One request queue of a server, with its threads.
#[derive(Serialize, JsonSchema)]
pub struct ServiceEntry<'a> {
    /// Lustre's name for it, such as ost_io or mdt.
    pub name: &'a str,
    /// The time that its increases cover, in seconds.
    pub span_s: Option<f64>,
    /// Its gauges, and the increases first seen in this frame. What is unknown is absent.
    pub series: ServiceSeries,
}

impl RowColumns {
    pub fn new(owners: &SeriesOwners) -> Self {
        Self(columns(owners, Series::all()))
    }
}

impl ServerColumns {
    pub fn new(server: &HostStatus) -> Self {
        let owners = SeriesOwners {
            targets: Vec::new(),
            services: server.services.iter().collect(),
        };
        Self(columns(&owners, Series::of(Owner::Service)))
    }
}

impl TargetSeries {
    /// `is_new` means that no earlier frame has shown its increases.
    pub fn new(set: &SeriesSet, is_new: bool) -> Self {
        Self(values(set, is_new))
    }
}

impl<'a> ServiceEntry<'a> {
    /// `is_new` means that no earlier frame has shown its increases.
    pub fn new(service: &'a Service, is_new: bool) -> Self {
        Self {
            name: &service.name,
            span_s: service.span_s.filter(|_| is_new),
            series: ServiceSeries(values(&service.series, is_new)),
        }
    }
}

fn columns(owners: &SeriesOwners, series: impl Iterator<Item = Series>) -> Map<String, Value> {
    let field = |series: Series| {
        let name = series.definition().column?.name;
        let value = match owners.value(series) {
            table::Value::Unknown => Value::Null,
            table::Value::Text(text) => text.into(),
            table::Value::Whole(number) => number.into(),
            table::Value::Real(number) => number.into(),
        };
        Some((name.to_owned(), value))
    };
    series.filter_map(field).collect()
}

fn values(set: &SeriesSet, is_new: bool) -> Map<String, Value> {
    let field = |(series, value): (Series, &SeriesValue)| {
        let definition = series.definition();
        let value = match value {
            SeriesValue::Gauge(number) => json!(number),
            SeriesValue::Text(text) => json!(&**text),
            SeriesValue::Increase(samples) => {
                is_new.then(|| increase(samples, definition.param))?
            }
        };
        Some((definition.name.to_owned(), value))
    };
    set.iter().filter_map(field).collect()
}

fn increase(samples: &Samples, param: Param) -> Value {
    let (count, sum) = (samples.count, samples.sum);
    match param {
        Param::Count(_) => count.into(),
        Param::Histogram(_, scale) => {
            let buckets = samples.buckets().map(|buckets| {
                let used = buckets.iter().enumerate().filter(|(_, count)| **count > 0);
                Vec::from_iter(
                    used.map(|(at, count)| json!({"le": scale.bounds().get(at), "count": count})),
                )
            });
            json!({"count": count, "sum": sum, "buckets": buckets})
        }
        _ => json!({"count": count, "sum": sum}),
    }
}

fn columns_schema(series: impl Iterator<Item = Series>) -> Schema {
    let property = |series: Series| {
        let definition = series.definition();
        let column = definition.column?;
        let (summary, of_type) = match column.summary {
            Summary::Rate => ("The number a second.", "number"),
            Summary::Mean => ("The mean.", "number"),
            Summary::Total => ("The total.", "integer"),
            Summary::Minimum => ("The lowest value.", "integer"),
            Summary::List => ("Different values are separated by commas.", "string"),
        };
        let scope = match column.main_services_only {
            true => " Only for the services ost_io and mdt.",
            false => "",
        };
        let description = format!("{} {summary}{scope}", definition.help);
        let schema = json!({"description": description, "type": [of_type, "null"]});
        Some((column.name.to_owned(), schema))
    };
    let properties = Map::from_iter(series.filter_map(property));
    // The other columns are missing from the documents of the first release.
    let first = Series::columns().filter(|(_, column)| column.group == ColumnGroup::Queue);
    let required = Vec::from_iter(first.map(|(_, column)| column.name));
    json_schema!({"type": "object", "properties": properties, "required": required})
}

fn values_schema(owner: Owner) -> Schema {
    let whole = |description: &str| json!({"description": description, "type": "integer"});
    let (count, sum) = (
        whole("The number of events."),
        whole("The sum of their values."),
    );
    let buckets = json!({
        "description": "The buckets that have events, lowest first. Null in a recording of format 2.",
        "type": ["array", "null"],
        "items": {"type": "object", "properties": {
            "le": {"description": "The upper bound; null for the last bucket, which has none.", "type": ["integer", "null"]},
            "count": whole("The events in this bucket alone."),
        }},
    });
    let property = |series: Series| {
        let definition = series.definition();
        let mut schema = match definition.param {
            Param::Status(_) | Param::Number(_) | Param::Count(_) => json!({"type": "integer"}),
            Param::Text(_) => json!({"type": "string"}),
            Param::Sum(_) | Param::TimedRequests => {
                json!({"type": "object", "properties": {"count": count, "sum": sum}})
            }
            Param::Histogram(..) => {
                json!({"type": "object", "properties": {"count": count, "sum": sum, "buckets": buckets}})
            }
        };
        schema["description"] = definition.help.into();
        (definition.name.to_owned(), schema)
    };
    let properties = Map::from_iter(Series::of(owner).map(property));
    json_schema!({"type": "object", "properties": properties})
}

macro_rules! schemas {
    ($($type:ident => $schema:expr;)*) => {$(
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    )*};
}

schemas! {
    RowColumns => columns_schema(Series::all());
    ServerColumns => columns_schema(Series::of(Owner::Service));
    TargetSeries => values_schema(Owner::Target);
    ServiceSeries => values_schema(Owner::Service);
}
