#[graceful::worker(every = "1m", immediately = "yes")]
async fn sweep() {}

fn main() {}
