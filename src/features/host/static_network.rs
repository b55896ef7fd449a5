//! A static network as plain files, on the distros that have no cloud-init to write them.

use anyhow::Result;

use crate::features::draft::Draft;
use crate::network::NetworkFile;
use crate::plan::File;

pub fn add(Draft { machine, plan, .. }: &mut Draft) -> Result<()> {
    let Some(network) = &machine.static_network else {
        return Ok(());
    };
    for NetworkFile {
        path,
        text,
        is_private,
    } in network.files(machine.profile.network)
    {
        plan.add_file(
            path,
            if is_private {
                File::private(text)
            } else {
                File::public(text)
            },
        )?;
    }
    Ok(())
}
