const PERIOD: std::time::Duration = std::time::Duration::ZERO;

#[graceful::worker(every = PERIOD)]
async fn sweep() {}

fn main() {}
