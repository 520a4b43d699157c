// The page of a trace.

openPage((data) => {
  const viewer = new Viewer(new Run(data));
  if (data.points) viewer.figures.push(new Points(viewer));
  viewer.figures.push(new ActivityChart(viewer));
  return viewer;
});
