#[graceful::worker(period = "1m")]
async fn sweep() {}

fn main() {}
