//! Gauges over all domains together, since a series for each could be thousands.

use std::sync::Arc;

use firn_core::UnixMillis;
use opentelemetry::KeyValue;

use crate::certificate::Certificate;
use crate::{Certificates, State};

pub(crate) fn report(certificates: &Arc<Certificates>) {
    let (meter, all) = (opentelemetry::global::meter("firn"), certificates.clone());
    meter
        .u64_observable_gauge("firn.certificates")
        .with_description("Domains, by the state of their certificate")
        .with_callback(move |gauge| {
            let states = Vec::from_iter(all.wanted().iter().filter_map(|name| Some(all.status(name)?.state)));
            for (state, name) in
                [(State::Valid, "valid"), (State::Pending, "pending"), (State::Failed, "failed")]
            {
                let count = states.iter().filter(|&&other| other == state).count();
                gauge.observe(count as u64, &[KeyValue::new("state", name)]);
            }
        })
        .build();
    let least = |name: &'static str, unit: &'static str, about: &'static str, of: fn(&Certificate) -> f64| {
        let all = certificates.clone();
        let gauge = meter.f64_observable_gauge(name).with_description(about).with_unit(unit);
        gauge
            .with_callback(move |gauge| {
                let (names, held) = (all.wanted(), all.held.read());
                let values = names.iter().filter_map(|name| held.for_name(name)).map(of);
                values.reduce(f64::min).inspect(|&least| gauge.observe(least, &[]));
            })
            .build();
    };
    least("firn.certificates.time_left", "s", "Until the next certificate expires", seconds_left);
    least("firn.certificates.life_left", "1", "The least share of its lifetime that any has left", |one| {
        seconds_left(one) / one.lifetime().as_secs_f64()
    });
}

fn seconds_left(certificate: &Certificate) -> f64 {
    (certificate.expires_at.0 - UnixMillis::now().0) as f64 / 1000.0
}
