//! Traffic as tables: by pair of ranks, and by site.

use super::inert;
use crate::report::{Report, totals};
use std::io::{self, Write};

pub(in crate::report) fn csv(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    writeln!(to, "src,dst,bytes")?;
    let mut traffic = report.traffic().iter();
    traffic.try_for_each(|sent| writeln!(to, "{},{},{}", sent.src, sent.dst, sent.bytes))
}

pub(in crate::report) fn market(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let (ranks, traffic) = (report.ranks, report.traffic());
    writeln!(to, "%%MatrixMarket matrix coordinate integer general")?;
    let what = if report.is_estimate {
        "Estimated bytes"
    } else {
        "Bytes"
    };
    writeln!(to, "% {what} that rank row-1 sends to rank column-1")?;
    writeln!(to, "{ranks} {ranks} {}", traffic.len())?;
    (traffic.iter()).try_for_each(|s| writeln!(to, "{} {} {}", s.src.0 + 1, s.dst.0 + 1, s.bytes))
}

pub(in crate::report) fn sites(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    writeln!(
        to,
        "location,kind,class,phase,connections,messages,bytes,time_ps"
    )?;
    let mut table = csv::Writer::from_writer(to);
    for site in &report.sites {
        let [messages, bytes] = totals(site.traffic.as_deref().unwrap_or_default());
        let what = (inert(&site.location), site.kind, site.class, site.phase);
        table.serialize((what, site.connections.len(), messages, bytes, site.time_ps))?;
    }
    table.flush()
}
