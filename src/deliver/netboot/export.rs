//! The tree as files, for a web server that already exists.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};

use super::{BootTree, Loader};
use crate::base::findings::bad_input;
use crate::base::output;
use crate::deliver::folder::Turn;
use crate::deliver::installer::Orders;
use crate::deliver::private;

/// Scripts left from an earlier export would go on installing machines that have left the cluster
/// file.
pub fn check_folder(folder: &Path) -> Result<()> {
    if folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(bad_input(
            format!("{} is not an empty folder", folder.display()),
            "remove it, or name a new one",
        ));
    }
    Ok(())
}

pub fn write(tree: &BootTree, folder: &Path, orders: &Orders) -> Result<()> {
    let mut turn = Turn::wait(folder)?;
    check_folder(folder)?;
    turn.create_folder()?;
    let real = folder.canonicalize()?;
    private::in_folder(&tree.project, output::folder_of(&real), real.file_name());
    let place = |name: &str| {
        let path = folder.join(name);
        output::create_folder(output::folder_of(&path)).map(|()| path)
    };
    let put = |name: &str, bytes: &[u8]| output::write(Some(&place(name)?), bytes);
    for (name, from) in tree.files() {
        let copy = |to: &mut File| File::open(&from).and_then(|mut from| io::copy(&mut from, to));
        output::write_with(Some(&place(&name)?), |to| {
            copy(to)
                .map(drop)
                .with_context(|| format!("copying {name}"))
        })?;
    }
    for machine in tree.machines() {
        let (answers, mac) = (
            tree.folder(machine, "export")?,
            machine.mac.as_deref().map_or("", |mac| mac),
        );
        for (name, bytes) in tree
            .answers(machine, &answers, false, orders.of(machine))?
            .0
        {
            put(&format!("{answers}/{name}"), &bytes)?;
        }
        // Each as its boot loader spells a MAC.
        for (loader, name) in [
            (Loader::Ipxe, format!("{}.ipxe", mac.replace(':', "-"))),
            (Loader::Grub, format!("{mac}.cfg")),
        ] {
            put(
                &format!("machine/{name}"),
                tree.install_script(loader, machine, &answers)?.as_bytes(),
            )?;
        }
    }
    ["boot.ipxe", "grub.cfg"]
        .into_iter()
        .try_for_each(|name| put(name, tree.common_script(name)?.as_bytes()))?;
    tree.say_obstacles();
    say_line!(
        "wrote {} nodes to {}. Publish it as {}/ with listings off; so far only you can read it.\n\
         warning: anyone who knows a listed MAC can read that node's secrets there\n  \
         hint: remove the folder when the machines are installed",
        tree.by_name.len(),
        folder.display(),
        tree.url
    );
    Ok(())
}
