#[graceful::worker]
async fn sweep() {}

fn main() {}
