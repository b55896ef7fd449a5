//! Host patterns such as `node[01:03]`, `db-[a:c]` and `10.0.0.[20:40:5]:2222`.

use crate::base::findings::Refusal;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const LONGEST_PATTERN: usize = 300;

/// Counts before it expands, so a range of billions costs nothing.
pub fn expand(pattern: &str, room: usize) -> Result<Vec<String>, Refusal> {
    let too_many = || Refusal::new("this makes too many hosts", "an inventory may list 200,000");
    if pattern.len() > LONGEST_PATTERN {
        return Err(Refusal::new(
            "this is too long for a host",
            "check that this file is an inventory",
        ));
    }
    let (mut names, mut rest) = (vec![String::new()], without_port(pattern));
    if rest.is_empty() {
        return Err(Refusal::new(
            "there is no host here",
            "write its name or address, and then any port",
        ));
    }
    while let Some((head, tail)) = rest.split_once('[') {
        let unreadable = || {
            Refusal::new(
                "this range cannot be read",
                "write it like [1:9], [01:20], [a:f] or [10:50:5]",
            )
        };
        let (range, tail) = tail.split_once(']').ok_or_else(unreadable)?;
        let range = Range::parse(range).ok_or_else(unreadable)?;
        if range.count().saturating_mul(names.len()) > room {
            return Err(too_many());
        }
        names = names
            .iter()
            .flat_map(|name| range.items().map(move |item| format!("{name}{head}{item}")))
            .collect();
        rest = tail;
    }
    if names.len() > room {
        return Err(too_many());
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

/// The port is SSH's, and says nothing about the cluster.
fn without_port(pattern: &str) -> &str {
    let is_ipv6 = |text: &str| text.parse::<std::net::Ipv6Addr>().is_ok();
    match pattern.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() && !is_ipv6(pattern) => {
            let bare = host
                .strip_prefix('[')
                .and_then(|rest| rest.strip_suffix(']'));
            bare.filter(|bare| is_ipv6(bare) || !bare.contains(':'))
                .unwrap_or(host)
        }
        _ => pattern,
    }
}

struct Range {
    first: usize,
    last: usize,
    step: usize,
    /// Absent for letters.
    width: Option<usize>,
}

impl Range {
    fn parse(text: &str) -> Option<Self> {
        let (first, last, step) = match text.split(':').collect::<Vec<_>>()[..] {
            [first, last] => (first, last, 1),
            [first, last, step] => (first, last, step.parse().ok().filter(|step| *step > 0)?),
            _ => return None,
        };
        let letter = |text: &str| {
            if text.len() == 1 {
                LETTERS.find(text)
            } else {
                None
            }
        };
        let number = |text: &str| text.parse::<u32>().ok().map(|number| number as usize);
        let range = match (letter(first), letter(last)) {
            (Some(first), Some(last)) => Self {
                first,
                last,
                step,
                width: None,
            },
            _ if first.is_empty() => Self {
                first: 0,
                last: number(last)?,
                step,
                width: Some(0),
            },
            _ => {
                let width = if first.len() > 1 && first.starts_with('0') {
                    first.len()
                } else {
                    0
                };
                if width != 0 && width != last.len() {
                    return None;
                }
                Self {
                    first: number(first)?,
                    last: number(last)?,
                    step,
                    width: Some(width),
                }
            }
        };
        if range.first <= range.last {
            Some(range)
        } else {
            None
        }
    }

    fn count(&self) -> usize {
        (self.last - self.first) / self.step + 1
    }

    fn items(&self) -> impl Iterator<Item = String> {
        (self.first..=self.last)
            .step_by(self.step)
            .map(|at| match self.width {
                Some(width) => format!("{at:0width$}"),
                None => LETTERS[at..=at].into(),
            })
    }
}

#[test]
fn patterns_expand_as_in_ansible() {
    let hosts = |pattern| expand(pattern, 100).map(|names| names.join(" ")).ok();
    for (pattern, expected) in [
        ("node[08:10]", "node08 node09 node10"),
        ("10.0.0.[20:30:5]:2222", "10.0.0.20 10.0.0.25 10.0.0.30"),
        ("r[:1]-[a:b].lan", "r0-a.lan r0-b.lan r1-a.lan r1-b.lan"),
        ("host:22", "host"),
        ("fd00::10", "fd00::10"),
        ("[10.0.0.1]:22", "10.0.0.1"),
        ("[fd00::10]:22", "fd00::10"),
    ] {
        assert_eq!(hosts(pattern).as_deref(), Some(expected));
    }
    for pattern in [
        ":22",
        "n[3:1]",
        "n[01:100]",
        "n[1-3]",
        "n[1:3",
        "n[1:3:0]",
        "n[a:3]",
        "n[0:4000000000]",
        "[0:10][0:10]",
    ] {
        assert_eq!(hosts(pattern), None, "{pattern}");
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::base::seeded(2000))]

    #[test]
    fn no_pattern_makes_more_hosts_than_there_is_room_for(
        pattern in r"(\[[0-9a-c]{0,2}:[0-9a-c]{0,2}(:[0-3])?\]|[\[\]:n.é+-]|4294967295|:22){0,6}",
        room in 0..200_usize,
    ) {
        if let Ok(names) = expand(&pattern, room) {
            proptest::prop_assert!((1..=room).contains(&names.len()));
            proptest::prop_assert!(names.iter().all(|name| !name.is_empty() && !name.contains('[')));
        }
    }
}
