connection: "warehouse"

include: "/*.view.lkml"
include: "/*.dashboard.lookml"

explore: sales {}
