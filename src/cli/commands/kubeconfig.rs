use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::{Endpoint, is_word};
use crate::cli::duration;
use crate::cli::source::Source;
use crate::config::pki::{LONGEST_LIFE, User};
use crate::deliver::ownership::{self, Output, Owner};
use crate::deliver::private;
use crate::tools::kubeconfig::Kubeconfig;
use crate::tools::watch;

const WORKING_DAY: Duration = Duration::from_secs(8 * 3600);

/// Write a kubeconfig for the admin or for one person, without contacting the cluster
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cozybake kubeconfig -o kubeconfig\n  cozybake kubeconfig --user ada --group ops --ttl 8h -o ada.kubeconfig"
)]
pub struct Args {
    /// The address to connect to [default: the API endpoint, else the first server]
    #[arg(long, value_name = "HOST[:PORT]", value_parser = watch::parse_server)]
    server: Option<Endpoint>,
    /// A person, who has only the rights that you then grant [default: the admin]
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    user: Option<String>,
    /// That person's group
    #[arg(long, requires = "user", value_parser = parse_name)]
    group: Option<String>,
    /// How long it works, up to 365d [default: 8h with --user, else 365d]
    #[arg(long, value_name = "TIME", value_parser = parse_life)]
    ttl: Option<Duration>,
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn parse_name(text: &str) -> Result<String, &'static str> {
    if text.starts_with("system:") || text.starts_with("kubeadm:") {
        return Err("that name is the cluster's own, and its rights cannot be withdrawn");
    }
    if !is_word(text, 64, "@._-+:") || !text.starts_with(|c: char| c.is_ascii_alphanumeric()) {
        return Err("use up to 64 letters, digits and @._-+: that start with a letter or a digit");
    }
    Ok(text.into())
}

fn parse_life(text: &str) -> Result<Duration, &'static str> {
    let life = duration::parse(text)?;
    if life.is_zero() || life > LONGEST_LIFE {
        return Err("give 1s to 365d: a certificate cannot be revoked, so each has an end");
    }
    Ok(life)
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let cluster = source.cluster_to_reach(args.server.as_ref())?;
    let name = cluster.name();
    let (user, header) = match &args.user {
        Some(person) => (
            User {
                name: person,
                group: args.group.as_deref(),
                life: args.ttl.unwrap_or(WORKING_DAY),
            },
            format!("# Access to {name} for {person}, written by cozybake.\n"),
        ),
        None => (
            User {
                life: args.ttl.unwrap_or(LONGEST_LIFE),
                ..User::ADMIN
            },
            format!("# Admin access to {name}, written by cozybake.\n"),
        ),
    };
    let Kubeconfig { authority, text } = Kubeconfig::new(&cluster, &user, args.server.as_ref())?;
    cluster.sources.protect(args.output.as_deref())?;
    // It may be the user's ~/.kube/config, with the only copy of other credentials.
    if let Some(path) = &args.output
        && ownership::owner(
            path,
            Output::Kubeconfig {
                header: &header,
                authority: &authority,
            },
        ) == Owner::User
    {
        return Err(bad_input(
            format!(
                "{} holds something other than this cluster's kubeconfig for this user",
                path.display()
            ),
            "give `-o` another name",
        ));
    }

    private::file(&cluster, args.output.as_deref())?;
    output::write(args.output.as_deref(), (header + &text).as_bytes())?;
    if args.user.is_some() {
        say_how_to_grant(&user);
    }
    Ok(())
}

fn say_how_to_grant(user: &User) {
    let (kind, name) = match user.group {
        Some(group) => ("group", group),
        None => ("user", user.name),
    };
    let binding = format!("clusterrolebinding cozybake-{kind}-{name}");
    say_line!(
        "This works for {}, and cannot be revoked before that. It has only the rights that the admin grants.",
        humantime::format_duration(user.life)
    );
    say_line!("To grant the {kind} {name} a role, such as view, edit or cluster-admin:");
    say_line!("  kubectl create {binding} --clusterrole view --{kind} {name}");
    say_line!("To withdraw it:");
    say_line!("  kubectl delete {binding}");
    if user.group.is_some() {
        say_line!("That withdraws it from the whole group: nobody can be taken out of one early.");
    }
}
